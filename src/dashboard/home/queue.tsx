import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { QueuedRun } from "../../contract/overview.ts";
import { folderName } from "../format.ts";
import { call } from "../hub/requests.ts";
import { useRequest } from "../hub/use-request.ts";
import { Pager } from "../parts/pager.tsx";
import { Panel } from "../parts/panel.tsx";
import { Refusal } from "../parts/placeholders.tsx";
import { ResumeButton } from "../parts/resume-button.tsx";
import { Prose } from "../parts/text.tsx";
import { linkTo } from "../route.ts";

const SHOWN = 10;

/** Each project has a queue of its own. */
export function Queues({ runs }: { runs: QueuedRun[] }): VNode {
  const projects = [...new Set(runs.map(({ project }) => project))];
  return (
    <>
      {projects.map((project) => (
        <Queue key={project} project={project} runs={runs.filter((run) => run.project === project)} />
      ))}
    </>
  );
}

function Queue({ project, runs }: { project: string; runs: QueuedRun[] }): VNode {
  const [wanted, setOffset] = useState(0);
  const offset = Math.min(wanted, Math.floor((runs.length - 1) / SHOWN) * SHOWN);
  const [toRemove, setToRemove] = useState<string>();
  const { send, refusal } = useRequest();
  const shown = runs.slice(offset, offset + SHOWN);

  return (
    <Panel
      title={`Queue of ${folderName(project)}`}
      aside={<Pager of="queued runs" offset={offset} size={SHOWN} total={runs.length} onTurn={setOffset} />}
    >
      {refusal && <Refusal message={refusal} isUrgent />}
      <ol class="rows">
        {shown.map(({ runId, task, position, waitsFor, isLast }, index) => {
          // A button that is only said to be disabled keeps the focus when its run reaches an end of the queue.
          const mover = (name: string, mark: string, to: number, isOff: boolean): VNode => (
            <button
              type="button"
              aria-label={`${name}: ${task}`}
              title={name}
              aria-disabled={isOff}
              onClick={() => isOff || send(() => call("queue_move", { runId, position: to }))}
            >
              {mark}
            </button>
          );
          return (
            <li key={runId} class="queued">
              <span class="none">{position}</span>
              <div>
                <a href={linkTo("runs", runId)}>
                  <strong>{task}</strong>
                </a>
                {waitsFor !== shown[index - 1]?.waitsFor && <Prose text={waitsFor} />}
              </div>
              <div class="interventions">
                {mover("Move to the front", "⤒", 1, position === 1)}
                {mover("Move up", "↑", position - 1, position === 1)}
                {mover("Move down", "↓", position + 1, isLast)}
                <button
                  type="button"
                  class={toRemove === runId ? "danger" : undefined}
                  aria-label={`${toRemove === runId ? "Really remove" : "Remove"}: ${task}`}
                  onBlur={() => setToRemove(undefined)}
                  onClick={({ detail: clicks }) =>
                    toRemove === runId && clicks < 2
                      ? send(() => call("queue_remove", { runId }))
                      : setToRemove(runId)
                  }
                >
                  {toRemove === runId ? "Really remove" : "Remove"}
                </button>
              </div>
            </li>
          );
        })}
      </ol>
      {runs.some(({ isAway }) => isAway) && <ResumeButton project={project} />}
    </Panel>
  );
}
