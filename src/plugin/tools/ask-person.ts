import type { ToolContext } from "@opencode-ai/plugin";
import type { RelayError } from "../../contract/errors.ts";
import { oneLine } from "../../contract/text.ts";
import type { HostContext } from "../../host/context.ts";
import { mayAnswerPromptsItself, readCommandLine } from "../opencode/invocation.ts";
import { PERSON_PERMISSION } from "./toolset.ts";

/** Resolves only if a person said yes to a prompt, whose answer is never remembered. Otherwise it rejects. */
export async function askPerson(
  { activity, hub, project }: HostContext,
  context: ToolContext,
  given: Record<string, unknown>,
  refusal: RelayError,
): Promise<void> {
  if (mayAnswerPromptsItself(await readCommandLine())) throw refusal;
  const { sessionID } = context;
  // The person decides on the relay's words, not on the model's.
  const which = { runId: given.runId, roomCode: given.roomCode };
  const { runId, policyDecisions } = await hub.call("team_status", which, {
    as: "model",
    sessionID,
    project,
  });
  const what = [given.action ?? "clean up", runId, given.targetAlias].filter(Boolean).join(" ");
  const asked = String(given.action).trim().toLowerCase();
  const decision = policyDecisions.find(({ action }) => action === asked) ?? policyDecisions[0];
  const permission = PERSON_PERMISSION.replace("*", () => oneLine(`${what}? ${decision?.reason ?? ""}`, 240));

  let wasShown = false;
  const stopListening = activity.listen(sessionID, (happening) => {
    wasShown ||= happening.type === "permission.asked" && happening.properties.permission === permission;
  });
  try {
    await context.ask({ permission, patterns: [what], always: [], metadata: {} });
  } finally {
    stopListening();
  }
  // A rule that allows everything lets `ask` pass in silence, and that is no person's yes.
  if (!wasShown) throw refusal;
}
