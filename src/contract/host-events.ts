import { z } from "zod";
import { EffectType } from "./effects.ts";
import { errorCodes } from "./errors.ts";
import { TurnProgress } from "./turns.ts";

/** All that a host tells the hub. Events arrive in order and at least once. */
export const HostEvent = z.discriminatedUnion("type", [
  z.object({ type: z.literal("effect.done"), key: z.string(), effect: EffectType, result: z.unknown() }),
  z.object({
    type: z.literal("effect.failed"),
    key: z.string(),
    reason: z.string(),
    code: z.enum(errorCodes).optional(),
  }),
  z.object({ type: z.literal("turn.news"), key: z.string(), news: TurnProgress }),
  z.object({ type: z.literal("session.opened"), sessionID: z.string() }),
  z.object({ type: z.literal("person.typed"), sessionID: z.string() }),
  z.object({ type: z.literal("session.deleted"), sessionID: z.string() }),
  /** The host finishes the turns that it has begun, and takes no new work. */
  z.object({ type: z.literal("host.retiring") }),
  /** The last event from a host whose OpenCode quits. */
  z.object({ type: z.literal("host.leaving") }),
]);
export type HostEvent = z.infer<typeof HostEvent>;

/** Begins the ticket of an OpenCode that stays in the background for whatever runs it is given. */
export const BACKGROUND_TICKET = "background-";

/** How a host introduces itself when it opens its stream of effects. */
export const HostIdentity = z.object({
  id: z.string(),
  project: z.string(),
  pid: z.coerce.number(),
  /** False in a one-shot process, which would take a run only to drop it again. */
  adopts: z.stringbool(),
  /** Set in an OpenCode that the command started, so that the command can tell which host is its own. */
  ticket: z.string().optional(),
});
export type HostIdentity = z.infer<typeof HostIdentity>;
