import type { VNode } from "preact";
import type { Overview } from "../../contract/overview.ts";
import { request } from "../hub/requests.ts";
import { useLive } from "../hub/use-live.ts";
import { Pager } from "../parts/pager.tsx";
import { Panel } from "../parts/panel.tsx";
import { Empty, Pending } from "../parts/placeholders.tsx";
import { ProjectSelect, useProjects } from "../parts/projects.tsx";
import { PAGE } from "../parts/split.tsx";
import { useParameter, withQuery } from "../route.ts";
import { Queues } from "./queue.tsx";
import { RunRows } from "./run-rows.tsx";
import { Cost } from "./spending.tsx";

export function Home(): VNode {
  const [search, setSearch] = useParameter("search");
  const [project, setProject] = useParameter("project");
  const [from, setFrom] = useParameter("from");
  const offset = Math.max(0, Number.parseInt(from, 10) || 0);
  const projects = useProjects().data ?? [];
  const path = withQuery("/overview", { search, project, offset, limit: PAGE });
  const { data, error } = useLive(
    path,
    async () => ({ ...(await request<Overview>(path)), isFiltered: Boolean(search || project) }),
    (stream) => stream.startsWith("run-"),
    { isPartial: ({ finished }) => finished.isIncomplete },
  );
  const narrow = (set: (value: string) => void) => (value: string) => {
    setFrom("");
    set(value);
  };

  const count =
    data && data.needingUser.length + data.running.length + data.queued.length + data.finished.total;
  if (count === 0 && !data?.isFiltered && data?.spending.length === 0) {
    return <Empty title="No runs yet">Start one above, or type `/team &lt;task&gt;` in OpenCode.</Empty>;
  }
  return (
    <main>
      <article class="stack">
        <header class="toolbar">
          <h1>Home</h1>
          <input
            type="search"
            aria-label="Search runs"
            placeholder="Search runs"
            maxLength={200}
            value={search}
            onInput={({ currentTarget }) => narrow(setSearch)(currentTarget.value)}
          />
          <ProjectSelect
            projects={projects}
            value={project}
            none="All projects"
            onChoose={narrow(setProject)}
          />
        </header>
        {data ? (
          <div class="home">
            <div class="stack">
              {data.needingUser.length > 0 && (
                <div data-tone="warn">
                  <Panel title="Needs you" aside={data.needingUser.length}>
                    <RunRows runs={data.needingUser} />
                  </Panel>
                </div>
              )}
              <Panel title="Running" aside={data.running.length || undefined}>
                {data.running.length === 0 && (
                  <p class="none">{search ? "None matches." : "Nothing is running."}</p>
                )}
                <RunRows runs={data.running} />
              </Panel>
              <Queues runs={data.queued} />
              <Panel
                title="Finished"
                aside={
                  <Pager
                    of="finished runs"
                    offset={offset}
                    size={PAGE}
                    total={data.finished.total}
                    onTurn={(to) => setFrom(String(to || ""))}
                  />
                }
              >
                {data.finished.isIncomplete && (
                  <p class="note">Runs of an earlier version are still being added.</p>
                )}
                {data.finished.total === 0 && (
                  <p class="none">{search ? "None matches." : "No run has finished."}</p>
                )}
                <RunRows runs={data.finished.runs} />
              </Panel>
            </div>
            <Cost days={data.days} spending={data.spending} />
          </div>
        ) : (
          <Pending error={error} />
        )}
      </article>
    </main>
  );
}
