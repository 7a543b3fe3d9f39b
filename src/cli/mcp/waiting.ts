import { isOver, type RunStatus } from "../../contract/status.ts";
import type { UserHub } from "../context.ts";
import { hasItem, standstillOf } from "../runs/standstill.ts";
import { readStatus, statusesOf } from "../runs/statuses.ts";
import type { ToolCall } from "./tool.ts";

/** Follows a run until it is over, needs somebody, or the time is up. A canceled wait leaves the run as it is. */
export async function waitForRun(
  hub: UserHub,
  runId: string,
  timeoutMs: number,
  { signal, progress }: ToolCall,
): Promise<object> {
  let run = await readStatus(hub, runId);
  const timeout = new AbortController();
  const timer = setTimeout(() => timeout.abort(), timeoutMs);
  try {
    for await (run of statusesOf(hub, run.runId, AbortSignal.any([signal, timeout.signal]))) {
      if (endsWait(run)) break;
      progress(run.summary);
    }
  } finally {
    clearTimeout(timer);
  }
  return forCaller(run);
}

function endsWait(run: RunStatus): boolean {
  if (hasItem(run, "host_away")) return true;
  if (isOver(run)) return !run.detail?.windingDown;
  // The other workers may go on while one waits for the caller.
  const asks = (["blocker", "question", "stuck"] as const).some((kind) => hasItem(run, kind));
  return asks || standstillOf(run, true, Date.now()) !== undefined;
}

/** What a model needs of the status to decide its next call. */
function forCaller(run: RunStatus): object {
  const { runId, status, outcome, summary, attentionItems, usage, detail } = run;
  const ending = isOver(run) && {
    patchFile: detail?.changes?.fileCount ? detail.changes.patchFile : undefined,
    report: detail?.report,
    answer: detail?.answer,
  };
  return { runId, status, outcome, summary, attentionItems, usage, ...ending, nextStep: nextStepOf(run) };
}

function nextStepOf(run: RunStatus): string {
  const { runId, nextStep } = run;
  if (isOver(run)) return nextStep;
  if (hasItem(run, "permission"))
    return `Only the user can grant that permission. They can open OpenCode in the project, or run \`team-relay resume ${runId}\`.`;
  if (!endsWait(run)) return "The run goes on. Call relay-team-wait again.";
  if (run.attentionItems.every(({ kind }) => kind === "host_away"))
    return "Its OpenCode has closed. relay-team-intervene with resume starts another.";
  return `${nextStep} Act with relay-team-intervene. Only the user may approve, waive or extend, with \`team-relay intervene ${runId} <action>\`.`;
}
