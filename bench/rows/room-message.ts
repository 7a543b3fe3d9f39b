import type { Caller } from "../../src/contract/operations/operation.ts";
import type { Row } from "../row.ts";
import { interleave } from "../sampling.ts";
import { hubOf } from "../stage/home.ts";
import { startModel } from "../stage/model.ts";
import { openBoth, type Session } from "../stage/project.ts";
import { timePromptAsync, timeToRequest } from "../stage/prompt-delay.ts";

const WARM_UP_ROUNDS = 2;

/** From the call that the `relay_room_send` tool makes, to the recipient's model request. */
export const roomMessage: Row = async ({ scope, driver, samples = 41 }) => {
  const model = await startModel(scope, driver);
  const { alone, withPlugin } = await openBoth(scope, model);
  const plain = await alone.newSession();
  const [sender, recipient] = [await withPlugin.newSession(), await withPlugin.newSession()];
  const hub = await hubOf(withPlugin.sandbox);
  for (const session of [sender, recipient]) await session.prompt("Hello.");

  const as = ({ id }: Session): Caller => ({ as: "model", sessionID: id, callId: crypto.randomUUID() });
  const { roomCode } = await hub.call("room_create", {}, as(sender));
  await hub.call("room_join", { roomCode }, as(recipient));
  const arms = {
    baseline: () => timePromptAsync(model, plain),
    async samples() {
      const send = (): Promise<unknown> => hub.call("room_send", { message: "Hello." }, as(sender));
      const took = await timeToRequest(model, recipient, send);
      // A room pauses after many deliveries with no word from a user.
      await hub.call("session_resume", { sessionID: recipient.id }, { as: "person" });
      return took;
    },
  };
  await interleave(WARM_UP_ROUNDS, arms);
  const figures = await interleave(samples, arms);
  return [
    {
      what: "a message to an idle session's request",
      unit: "ms",
      ...figures,
      target: { on: "ratio", atMost: 1.5 },
    },
  ];
};
