import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { shortUsage } from "../../contract/labels.ts";
import type { RunPage, RunSummary } from "../../contract/overview.ts";
import { ago, folderName } from "../format.ts";
import { SummaryBadge } from "../home/run-rows.tsx";
import { request } from "../hub/requests.ts";
import { useLive } from "../hub/use-live.ts";
import { useNow } from "../parts/hooks.ts";
import { Pager } from "../parts/pager.tsx";
import { Empty, Pending } from "../parts/placeholders.tsx";
import { ListEntry, PAGE, Split, useShown } from "../parts/split.tsx";
import { linkTo } from "../route.ts";
import { Run } from "../run/run.tsx";

export function Runs({ id }: { id?: string }): VNode {
  const [offset, setOffset] = useState(0);
  const { data, error } = useLive(
    String(offset),
    () => request<RunPage>(`/runs?offset=${offset}&limit=${PAGE}`),
    undefined,
    { isPartial: (page) => page.isIncomplete },
  );
  const now = useNow(30_000);
  const shown = useShown(id, data?.runs[0]?.runId);

  if (data?.total === 0 && !id) {
    return <Empty title="No runs yet">Start one above, or type `/team &lt;task&gt;` in OpenCode.</Empty>;
  }

  const list = data ? (
    <>
      {["Needs you", "Active", "Queued", "Finished"].map((group) => {
        const runs = data.runs.filter((run) => groupOf(run) === group);
        return (
          runs.length > 0 && (
            <section key={group}>
              <h2>{group}</h2>
              <ul>
                {runs.map((run) => (
                  <ListEntry
                    key={run.runId}
                    href={linkTo("runs", run.runId)}
                    isCurrent={run.runId === shown}
                    title={run.task}
                    badge={<SummaryBadge run={run} />}
                    facts={[folderName(run.project), shortUsage(run.usage), ago(run.startedAt, now)]}
                  />
                ))}
              </ul>
            </section>
          )
        );
      })}
      <Pager of="runs" offset={offset} size={PAGE} total={data.total} onTurn={setOffset} />
    </>
  ) : (
    <Pending error={error} />
  );

  return (
    <Split section="runs" hasChoice={id !== undefined} list={list}>
      {shown && <Run key={shown} runId={shown} />}
    </Split>
  );
}

function groupOf({ need, status }: RunSummary): string {
  if (need) return "Needs you";
  if (status === "queued") return "Queued";
  return ["completed", "failed", "canceled"].includes(status) ? "Finished" : "Active";
}
