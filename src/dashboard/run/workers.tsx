import type { VNode } from "preact";
import { workerLabel } from "../../contract/labels.ts";
import type { ToolCallSummary } from "../../contract/live-work.ts";
import type { RunStatus, WorkerStatus } from "../../contract/status.ts";
import { clip, dollars, duration } from "../../contract/text.ts";
import { byRole, timeOfDay, tokens } from "../format.ts";
import { LabelBadge } from "../parts/badge.tsx";
import { useNow } from "../parts/hooks.ts";
import { Fold, Panel } from "../parts/panel.tsx";
import { InterventionButtons } from "./steering.tsx";

/** How many of a busy worker's calls are shown unfolded. */
const LATEST = 3;

const marks = { running: "●", done: "✓", failed: "✗" };
const tones = { running: "active", done: "quiet", failed: "bad" };

export function Workers({ status }: { status: RunStatus }): VNode {
  const { workers, attentionItems, outcome } = status;
  return (
    <Panel title="Workers">
      {workers.length === 0 && <p class="none">{outcome ? "Nobody joined." : "Nobody has joined yet."}</p>}
      <ul class="workers">
        {byRole(workers).map((worker) => {
          const { alias, model, usage, lastNote } = worker;
          const isAsking = attentionItems.some(({ targetAlias }) => targetAlias === alias);
          return (
            <li key={alias}>
              <div class="who">
                <h3>{alias}</h3>
                <LabelBadge label={workerLabel(worker)} />
              </div>
              <div class="facts">
                <code>{model}</code>
                <span>
                  {tokens(usage.tokens)} tokens{usage.cost > 0 && ` · ${dollars(usage.cost)}`}
                </span>
              </div>
              {/* With no question on the page, Unblock could answer one that the user has not seen yet. */}
              <InterventionButtons target={alias} except={isAsking ? [] : ["unblock"]} />
              {lastNote && <p class="note">{clip(lastNote, 300)}</p>}
              <Work worker={worker} />
            </li>
          );
        })}
      </ul>
    </Panel>
  );
}

function Work({ worker: { alias, state, toolCalls = [] } }: { worker: WorkerStatus }): VNode | null {
  if (toolCalls.length === 0) return null;
  const newestFirst = toolCalls.toReversed();
  const isShown = (call: ToolCallSummary, index: number): boolean =>
    call.state === "running" || (state === "progress" && index < LATEST);
  const shown = newestFirst.filter(isShown);
  const earlier = newestFirst.filter((call) => !shown.includes(call));
  return (
    <div class="work">
      {shown.length > 0 && <ToolCalls label={`Latest steps of ${alias}`} calls={shown} />}
      {earlier.length > 0 && (
        <Fold summary={shown.length > 0 ? "Earlier steps" : "Last steps"}>
          <ToolCalls label={`Earlier steps of ${alias}`} calls={earlier} />
        </Fold>
      )}
    </div>
  );
}

function ToolCalls({ label, calls }: { label: string; calls: ToolCallSummary[] }): VNode {
  const now = useNow(1000);
  return (
    <ol aria-label={label}>
      {calls.map(({ id, tool, subject, state, startedAt }) => (
        <li key={id} class="tool-call" data-tone={tones[state]}>
          <span role="img" aria-label={state}>
            {marks[state]}
          </span>
          <code class="subject" title={subject}>
            <b>{tool}</b> {subject}
          </code>
          <span>{state === "running" ? `for ${duration(now - startedAt)}` : timeOfDay(startedAt)}</span>
        </li>
      ))}
    </ol>
  );
}
