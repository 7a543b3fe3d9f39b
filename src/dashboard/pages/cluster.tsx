import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { describeLoad } from "../../contract/cluster-load.ts";
import type { ClusterView } from "../../contract/dashboard.ts";
import { shortUsage } from "../../contract/labels.ts";
import { request } from "../hub/requests.ts";
import { useLive } from "../hub/use-live.ts";
import { RunBadge } from "../parts/badge.tsx";
import { Pager } from "../parts/pager.tsx";
import { Empty, Pending, Refusal } from "../parts/placeholders.tsx";
import { ListEntry, PAGE, Split, useShown } from "../parts/split.tsx";
import { linkTo } from "../route.ts";
import { Run } from "../run/run.tsx";

/** The cluster's workers and runs, beside the run that is chosen. */
export function Cluster({ id }: { id?: string }): VNode {
  const [offset, setOffset] = useState(0);
  const { data, error } = useLive(
    String(offset),
    () => request<ClusterView>(`/cluster?offset=${offset}&limit=${PAGE}`),
    (stream) => stream === "workers" || stream.startsWith("run-"),
  );
  const shown = useShown(id, data?.runs[0]?.runId);
  if (data && !data.name) {
    return (
      <Empty title="No cluster">
        To spread runs over many machines, set `TEAM_RELAY_CLUSTER` and run `team-relay dashboard` again.
      </Empty>
    );
  }

  const list = data ? (
    <>
      <Workers view={data} />
      <section>
        <h2>Remote runs</h2>
        <ul>
          {data.runs.map((run) => (
            <ListEntry
              key={run.runId}
              href={linkTo("cluster", run.runId)}
              isCurrent={run.runId === shown}
              title={run.task}
              badge={<RunBadge run={run} />}
              facts={[run.remote?.worker ?? "no worker", shortUsage(run.usage)]}
            />
          ))}
        </ul>
      </section>
      <Pager of="runs" offset={offset} size={PAGE} total={data.total} onTurn={setOffset} />
    </>
  ) : (
    <Pending error={error} />
  );

  return (
    <Split section="cluster" hasChoice={id !== undefined} list={list}>
      {data && error && <Refusal message={error} />}
      {shown && <Run key={shown} runId={shown} />}
    </Split>
  );
}

function Workers({ view: { name, workers } }: { view: ClusterView }): VNode {
  return (
    <section class="machines" aria-label="Workers of the cluster">
      <h2 title={name}>Workers</h2>
      {workers.length === 0 && <p class="none">None has joined.</p>}
      <ul>
        {workers.map((worker, index) => (
          <li key={index} title={worker.repositories.join("\n")}>
            <strong>{worker.name}</strong>
            <meter aria-label={`Load of ${worker.name}`} max={worker.concurrency} value={worker.running} />
            <span class="facts">{describeLoad(worker)}</span>
          </li>
        ))}
      </ul>
    </section>
  );
}
