import type { VNode } from "preact";
import { shortUsage } from "../../contract/labels.ts";
import type { RunSummary } from "../../contract/overview.ts";
import { ago, dateAndTime, folderName, inLocalTime } from "../format.ts";
import { LabelBadge, RunBadge } from "../parts/badge.tsx";
import { useNow } from "../parts/hooks.ts";
import { linkTo } from "../route.ts";
import { summaryLabel } from "./summary-label.ts";

export function SummaryBadge({ run }: { run: RunSummary }): VNode {
  return run.outcome ? <LabelBadge label={summaryLabel(run)} /> : <RunBadge run={run} />;
}

export function RunRows({ runs }: { runs: RunSummary[] }): VNode {
  const now = useNow(30_000);
  return (
    <ul class="rows">
      {runs.map((run) => {
        const { runId, task, need, project, workflow, usage, stages, startedAt, endedAt } = run;
        const at = endedAt ?? startedAt;
        return (
          <li key={runId}>
            <a class="row" href={linkTo("runs", runId)}>
              <strong>{task}</strong>
              <SummaryBadge run={run} />
              {need && <span class="need">{inLocalTime(need)}</span>}
              <span class="facts">
                <span class="project" title={project}>
                  {folderName(project)}
                </span>
                <span class="project">{workflow}</span>
                <span>{shortUsage(usage)}</span>
                <span title={dateAndTime(at)}>{`${endedAt ? "ended" : "started"} ${ago(at, now)}`}</span>
                {!endedAt && <Progress stages={stages} />}
              </span>
            </a>
          </li>
        );
      })}
    </ul>
  );
}

function Progress({ stages }: Pick<RunSummary, "stages">): VNode {
  const done = stages.filter(({ state }) => state === "done").length;
  return (
    <span class="progress" role="img" aria-label={`${done} of ${stages.length} stages done`}>
      {stages.map(({ name, state }) => (
        <i key={name} data-stage={state} title={name} />
      ))}
    </span>
  );
}
