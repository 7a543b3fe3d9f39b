import type { ToolContext } from "@opencode-ai/plugin";
import { RelayError } from "../../contract/errors.ts";
import { oneLine } from "../../contract/text.ts";
import type { Surroundings } from "../host/surroundings.ts";
import { answersPromptsItself } from "../opencode/invocation.ts";
import { PERSON_PERMISSION } from "./toolset.ts";

/** Resolves only if a person said yes to a prompt that offers no "always". Otherwise it rejects. */
export async function askPerson(
  { activity, hub, project }: Surroundings,
  context: ToolContext,
  given: Record<string, unknown>,
  refusal: RelayError,
): Promise<void> {
  if (answersPromptsItself(process.argv)) throw refusal;
  const { sessionID } = context;
  // The person decides on the relay's words, not on the model's.
  const which = { runId: given.runId, roomCode: given.roomCode };
  const { runId, nextStep } = await hub.call("team_status", which, { as: "model", sessionID, project });
  const what = `${given.action ?? "clean up"} ${runId}${given.targetAlias ? ` ${given.targetAlias}` : ""}`;

  let wasShown = false;
  const stopListening = activity.listen(sessionID, (happening) => {
    wasShown ||=
      happening.type === "permission.asked" && happening.properties.permission === PERSON_PERMISSION;
  });
  try {
    await context.ask({
      permission: PERSON_PERMISSION,
      patterns: [oneLine(`${what}: ${nextStep}`, 400)],
      always: [],
      metadata: {},
    });
  } finally {
    stopListening();
  }
  // A rule that allows everything lets `ask` pass in silence, and that is no person's yes.
  if (!wasShown) throw new RelayError("NEEDS_PERSON", refusal.message);
}
