import { setTimeout as delay } from "node:timers/promises";
import { unlessNotFound } from "../../contract/errors.ts";
import { isOver, type RunStatus } from "../../contract/status.ts";
import type { UserHub } from "../context.ts";
import { hasItem, standstillOf } from "./standstill.ts";
import { statusWhen } from "./statuses.ts";

/** How long an OpenCode in the background stays with a run that waits for somebody's answer. */
const ANSWER_TIMEOUT_MS = 10 * 60_000;

/** How often it asks whether a pull request still needs it. The hub makes the polls on its own schedule. */
const ASK_AGAIN_MS = 15_000;

type Need = "work" | "answer" | "nothing";

/** Resolves when no run and no pull request needs the host with this ticket any longer. */
export async function stayWithRuns(
  hub: UserHub,
  ticket: string,
  signal: AbortSignal,
  askAgainMs = ASK_AGAIN_MS,
): Promise<void> {
  const unanswered = new Set<string>();
  const parents = new Set<string>();
  while (!signal.aborted) {
    const { runs } = await hub.call("run_list", { ticket, detail: true });
    const run =
      runs.find((each) => needOf(each) === "work") ??
      runs.find((each) => needOf(each) === "answer" && !unanswered.has(each.runId));
    if (run) {
      if (await needChanges(hub, run, signal)) unanswered.clear();
      else unanswered.add(run.runId);
      continue;
    }
    // Once a later run has a parent's change, the parent's worktrees are removed. That needs a host too.
    const parent = runs
      .flatMap((each) => (each.status === "completed" && (each.detail?.parentRunId ?? each.follows)) || [])
      .find((runId) => !parents.has(runId));
    if (parent !== undefined) {
      parents.add(parent);
      await hub.call("run_adopt", { ticket, runId: parent }).catch(unlessNotFound);
      continue;
    }
    // A run that waits for the user must be free for an OpenCode that they open.
    if (!runs.every(isOver) || !(await hub.call("pull_request_polls", { ticket })).isNeeded) return;
    await delay(askAgainMs, undefined, { signal }).catch(() => undefined);
  }
}

/** False if the run has waited too long for an answer. */
async function needChanges(hub: UserHub, run: RunStatus, signal: AbortSignal): Promise<boolean> {
  const need = needOf(run);
  const timeout = new AbortController();
  const timer = need === "answer" ? setTimeout(() => timeout.abort(), ANSWER_TIMEOUT_MS) : undefined;
  const waiting = AbortSignal.any([signal, timeout.signal]);
  const changed = await statusWhen(hub, run.runId, (now) => needOf(now) !== need, waiting);
  clearTimeout(timer);
  return changed !== undefined;
}

function needOf(run: RunStatus): Need {
  if (hasItem(run, "host_away")) return "nothing";
  if (isOver(run)) return run.detail?.windingDown ? "work" : "nothing";
  if (!standstillOf(run, true, Date.now())) return "work";
  // Nobody sees this OpenCode's permission prompts, so the run must be free for one that the user opens.
  return hasItem(run, "permission") ? "nothing" : "answer";
}
