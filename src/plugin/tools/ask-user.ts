import { itemAnsweredBy } from "../../contract/attention.ts";
import { Action } from "../../contract/interventions.ts";
import { list } from "../../contract/operations/arguments.ts";
import type { AttentionItem, RunStatus } from "../../contract/status.ts";
import { inlineQuotes, oneLine } from "../../contract/text.ts";
import type { HostContext } from "../../host/context.ts";
import { type ToolCall, wordOf } from "./tool-call.ts";

/**
 * Asks a user whether they agree to what the model asked for. They decide on the relay's words, not on the model's.
 * If they do, it returns the arguments that tie the call to what they were shown.
 */
export async function askUser(
  { hub, project }: HostContext,
  call: ToolCall,
  refusal: string,
): Promise<{ runId: string; itemId?: string } | undefined> {
  const { sessionID, given } = call;
  const which = { runId: given.runId, roomCode: given.roomCode };
  const status = await hub.call("team_status", which, { as: "model", sessionID, project });
  const { runId } = status;
  const item = itemMeantBy(call, status);
  const subject = [given.action ?? "clean up", runId, given.targetAlias].filter(Boolean).join(" ");
  const reason = reasonFor(call, item ?? status.attentionItems[0], refusal);
  if (!(await call.confirm(`${subject}? ${reason}`.trim(), subject))) return undefined;
  return { runId, ...(item && { itemId: item.id }) };
}

function itemMeantBy({ given }: ToolCall, { attentionItems }: RunStatus): AttentionItem | undefined {
  const action = Action.safeParse(wordOf(given.action)).data;
  // With no worker named, the run takes the only one that is held up.
  const [only, another] = attentionItems.flatMap(({ targetAlias }) => targetAlias ?? []);
  const isAnswer = action === "unblock" || action === "nudge";
  const targetAlias = wordOf(given.targetAlias) || (isAnswer && !another ? only : undefined);
  return action && action !== "resume" ? itemAnsweredBy({ action, targetAlias }, attentionItems) : undefined;
}

function reasonFor({ name, given }: ToolCall, item: AttentionItem | undefined, refusal: string): string {
  if (name === "team_cleanup" && !given.targetAlias)
    return "This deletes its unlanded work and its copy of your files, for good.";
  // What they allow is shown whole.
  const tests = list.safeParse(given.tests).data ?? [];
  if (tests.length > 0) return `Only these tests: ${JSON.stringify(tests)}`;
  if (wordOf(given.action) === "retry" && !given.targetAlias) return refusal;
  return oneLine(inlineQuotes(item?.reason ?? ""), 160);
}
