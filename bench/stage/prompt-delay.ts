import { setTimeout as delay } from "node:timers/promises";
import type { Model } from "./model.ts";
import type { Session } from "./project.ts";
import { until } from "./waiting.ts";

/** Longer than the relay takes to trust that a session is idle. */
const REST_MS = 300;

/** The time from `send` to the session's model request. Leaves the session idle and rested. */
export async function timeToRequest(
  model: Model,
  session: Session,
  send: () => Promise<unknown>,
): Promise<number> {
  const exchanges = model.play();
  const sentAt = performance.now();
  await send();
  const { askedAt } = await until("the model request", () =>
    exchanges.find(({ request }) => request.sessionID === session.id),
  );
  await session.idle();
  await delay(REST_MS);
  return askedAt - sentAt;
}

/** The least that OpenCode needs to reach the model. */
export function timePromptAsync(model: Model, session: Session): Promise<number> {
  return timeToRequest(model, session, () => session.promptAsync("Hello."));
}
