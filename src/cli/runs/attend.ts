import { type AttentionItem, isOver, type RunStatus } from "../../contract/status.ts";
import type { Context, UserHub } from "../context.ts";
import type { OpenCode } from "../opencode/start.ts";
import type { Progress } from "../views/progress.ts";
import { offerActions } from "./offers.ts";
import { answerPrompt, findPrompt, type User } from "./prompts.ts";
import { hasItem, type Standstill, standstillOf } from "./standstill.ts";
import { statusesOf, statusWhen } from "./statuses.ts";

export interface Attendance extends Pick<Context, "ask" | "err"> {
  readonly hub: UserHub;
  readonly progress: Progress;
  /** Absent when the run lives in an OpenCode that this command did not start. */
  readonly opencode?: OpenCode;
  readonly auto?: boolean;
  readonly wait?: boolean;
  readonly signal: AbortSignal;
}

export type Ending = "over" | "interrupted" | Standstill;

/** Shows a run and handles its requests, until it is over or nothing more can be done from here. */
export async function attend(runId: string, attendance: Attendance): Promise<Ending> {
  const { hub, progress, signal, ask, wait = false } = attendance;
  // The status shows a prompt until the host has reported its answer.
  const settled = new Set<string>();

  for await (const run of statusesOf(hub, runId, signal)) {
    progress.show(run);
    if (isOver(run)) return "over";
    if (hasItem(run, "host_away")) return "needsUser";

    for (const item of run.attentionItems) {
      if (item.requestId && !settled.has(item.requestId) && (await settle(run, item, attendance)))
        settled.add(item.requestId);
    }
    if (signal.aborted) break;
    if (run.attentionItems.some(({ requestId }) => requestId && settled.has(requestId))) continue;

    const standstill = standstillOf(run, wait, Date.now());
    if (!standstill) continue;
    if (standstill === "outOfQuota" || !ask) return standstill;
    const goesOn = await consult(run, attendance, (user, asking) => offerActions(hub, run, user, asking));
    if (!goesOn && !signal.aborted) return standstill;
  }
  return "interrupted";
}

/** Whether nobody needs to answer this permission request or question any more. */
async function settle(run: RunStatus, item: AttentionItem, attendance: Attendance): Promise<boolean> {
  const { opencode, auto, ask } = attendance;
  // At a terminal, the user can answer in the other OpenCode while this command waits.
  if (!opencode) return ask !== undefined;
  const prompt = await findPrompt(opencode, run, item);
  if (!prompt) return true;
  if (auto && item.kind === "permission") {
    await prompt.reply({ reply: "once" });
    return true;
  }
  const alone = { ...run, attentionItems: [item] };
  return consult(alone, attendance, (user, asking) => answerPrompt(prompt, user, asking));
}

/**
 * Talks with the user about what needs attention in a run. If that is fixed from elsewhere meanwhile, such
 * as the dashboard, the question is canceled. True if the matter was dealt with, in either way.
 */
async function consult(
  { runId, attentionItems }: RunStatus,
  { hub, progress, ask, err, signal }: Attendance,
  talk: (user: User, asking: AbortSignal) => Promise<boolean>,
): Promise<boolean> {
  if (!ask) return false;
  const hasMovedOn = (now: RunStatus): boolean =>
    attentionItems.some((item) => !now.attentionItems.some(({ id }) => id === item.id));

  const finished = new AbortController();
  const asking = AbortSignal.any([signal, finished.signal]);
  const movedOn = statusWhen(hub, runId, hasMovedOn, asking)
    .catch(() => undefined)
    .finally(() => finished.abort());
  progress.hide();
  err.view([""]);
  const answered = await talk({ ask, err }, asking).finally(() => finished.abort());
  return answered || (await movedOn) !== undefined;
}
