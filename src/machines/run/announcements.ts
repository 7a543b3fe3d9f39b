import type { EffectInput } from "../../contract/effects.ts";
import type { Content } from "../../contract/prompts.ts";
import type { AttentionItem } from "../../contract/status.ts";
import { inlineQuotes, oneLine } from "../../contract/text.ts";
import type { Outputs } from "../commands.ts";
import { type Sender, tellInbox } from "../inbox/inbox.ts";
import { MAX_MANAGER_MOVES } from "./authority.ts";
import { blocksOf } from "./blocks.ts";
import { act, actOn, type Run } from "./run.ts";

// Telling the person and the manager. A toast and a notice cost no model request; only a question wakes a model.

const MAX_MANAGER_WAKES = 6;
/** Enough to look something up and answer. A model that keeps calling tools is stopped. */
const MAX_REQUESTS_TO_ANSWER = 8;

export const actions = {
  announceBlocks: act((run, out) => {
    // With its OpenCode closed, there is nobody to tell.
    const blocks = blocksOf(run).filter(({ kind }) => kind !== "host_away");
    for (const block of blocks) if (!run.announced.includes(block.kind)) announce(run, out, block);
    run.announced = blocks.map(({ kind }) => kind);
  }),

  passOnQuestion: actOn("question", (run, { alias, text }, out) => {
    toast(run, out, "info", `${alias} asks: ${text}`);
    askManager(run, out, { alias, text, blocked: false });
  }),
};

export function announce(run: Run, out: Outputs, { severity, reason, advice }: AttentionItem): void {
  toast(run, out, severity === "info" ? "info" : "warning", reason, advice);
  const how = `Ask for that here, or run \`team-relay intervene ${run.id} <action>\`.`;
  const namesAction = /`[a-z]+`/.test(advice);
  writeToManager(
    run,
    out,
    { kind: "notice", text: `${run.id}: ${reason}\n\n${advice}${namesAction ? ` ${how}` : ""}` },
    false,
  );
}

export function askManager(
  run: Run,
  out: Outputs,
  question: { alias: string; text: string; blocked: boolean },
): void {
  // A session that the relay made for the command line or for a peer knows nothing with which to answer.
  const knowsTheTask = run.origin === "command" || run.origin === "tool";
  const isTrusted = run.managerMoves < MAX_MANAGER_MOVES && run.managerWakes < MAX_MANAGER_WAKES;
  const wakes = knowsTheTask && isTrusted && !run.suspended;
  if (wakes) run.managerWakes += 1;
  writeToManager(run, out, { kind: "question", runId: run.id, ...question }, wakes);
}

export function writeToManager(run: Run, out: Outputs, content: Content, wakes: boolean): void {
  // After the report, the manager goes on with the person's own task, which may take any number of requests.
  const asking = wakes &&
    content.kind === "question" && { sender: asker(run), maxRequests: MAX_REQUESTS_TO_ANSWER };
  const letter = { content, wakes, guarded: false, ...asking };
  tellInbox(out, run.managerSessionID, { type: "post", letter });
}

/** Takes back the questions that would still wake the manager's model, or that it is answering. */
export function withdrawQuestions(run: Run, out: Outputs): void {
  tellInbox(out, run.managerSessionID, { type: "withdraw", sender: asker(run) });
}

/** All questions share one generation, since they are only ever withdrawn together. */
function asker(run: Run): Sender {
  return { id: run.id, generation: 1 };
}

export function toast(
  run: Run,
  out: Outputs,
  variant: EffectInput<"toast.show">["variant"],
  news: string,
  advice = "",
): void {
  if (run.hostAway) return;
  const message = `${oneLine(inlineQuotes(news), 240)} ${advice}`.trim();
  out.execute(run, run.id, { type: "toast.show", input: { message, variant } });
}
