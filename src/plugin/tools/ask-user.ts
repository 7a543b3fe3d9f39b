import { list } from "../../contract/operations/arguments.ts";
import { oneLine } from "../../contract/text.ts";
import type { HostContext } from "../../host/context.ts";
import type { ToolCall } from "./execute.ts";

/** Whether a user agrees to what the model asked for. They decide on the relay's words, not on the model's. */
export async function askUser(
  { hub, project }: HostContext,
  call: ToolCall,
  refusal: string,
): Promise<boolean> {
  const { sessionID, given } = call;
  const which = { runId: given.runId, roomCode: given.roomCode };
  const { runId, policyDecisions } = await hub.call("team_status", which, {
    as: "model",
    sessionID,
    project,
  });
  const subject = [given.action ?? "clean up", runId, given.targetAlias].filter(Boolean).join(" ");
  if (call.name === "team_cleanup" && !given.targetAlias)
    return call.confirm(
      `${subject}? This deletes its unlanded work and its copy of your files, for good.`,
      subject,
    );
  const asked = String(given.action).trim().toLowerCase();
  // What they allow is shown whole.
  const tests = list.safeParse(given.tests).data ?? [];
  if (tests.length > 0)
    return call.confirm(`${subject}? Only these tests: ${JSON.stringify(tests)}`, subject);
  if (asked === "retry" && !given.targetAlias) return call.confirm(`${subject}? ${refusal}`, subject);
  const decision = policyDecisions.find(({ action }) => action === asked) ?? policyDecisions[0];
  return call.confirm(oneLine(`${subject}? ${decision?.reason ?? ""}`, 240), subject);
}
