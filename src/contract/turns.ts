import { z } from "zod";
import { Classification } from "./failures.ts";
import { Usage } from "./usage.ts";

/** The relay stops a turn whose retry is due later than this. OpenCode would wait silently, for days at a usage limit. */
export const LONG_WAIT_MS = 60_000;

/** For a turn that an A2A caller or a room's message starts, which no run's budget covers. */
export const MAX_REQUESTS_OF_A_TURN = 1000;

/** How many of the user's changed files are recorded for each worker. */
export const MAX_CHECKOUT_CHANGES = 100;

/** Something that a worker asks, with the answers that it offers. */
export const Question = z.object({
  question: z.string(),
  options: z.array(z.object({ label: z.string(), description: z.string().optional() })),
  multiple: z.boolean().optional(),
});
export type Question = z.infer<typeof Question>;

/** A progress event of a turn that the relay started and that is still going. */
export const TurnProgress = z.discriminatedUnion("kind", [
  /** The session is in another turn, so the prompt waits. */
  z.object({ kind: z.literal("occupied") }),
  /** With the agent and the `provider/model` that the host prompted, where it knows them. */
  z.object({
    kind: z.literal("started"),
    agent: z.string().optional(),
    model: z.string().optional(),
    /** Names the attachments that this model cannot read. */
    warning: z.string().optional(),
  }),
  /** The whole turn's usage so far, so that a repeated event counts nothing twice. */
  z.object({ kind: z.literal("usage"), usage: Usage }),
  z.object({ kind: z.literal("retrying"), failure: Classification, waitMs: z.number() }),
  z.object({
    kind: z.literal("waiting"),
    on: z.enum(["permission", "question"]),
    requestId: z.string(),
    what: z.string(),
    questions: z.array(Question).optional(),
  }),
  z.object({ kind: z.literal("quiet"), tool: z.string().optional() }),
  /** More of the reply, for a prompt that streams. `offset` counts the characters that came before it. */
  z.object({ kind: z.literal("text"), offset: z.number(), text: z.string() }),
  /** These of the user's files changed during a worker's command that had no sandbox. */
  z.object({ kind: z.literal("checkout_changed"), files: z.array(z.string()) }),
  /** No longer retrying, waiting or quiet. */
  z.object({ kind: z.literal("active") }),
]);
export type TurnProgress = z.infer<typeof TurnProgress>;

/** A digest of a worker's successful tool calls in the turn, if it made any. */
const calls = z.string().optional();

export const TurnOutcome = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("finished"), text: z.string(), calls }),
  z.object({ kind: z.literal("failed"), failure: Classification, calls }),
  /** A user aborted the turn or typed into it. Nothing of what was said is reported. */
  z.object({ kind: z.literal("taken_over"), how: z.enum(["aborted", "typed"]) }),
  /** A user refused a permission or dismissed a question, which ends a turn. */
  z.object({ kind: z.literal("refused") }),
  /** The host stopped a turn that kept making the same tool calls with the same results. */
  z.object({ kind: z.literal("repeated"), what: z.string() }),
  /** The host stopped a turn that had made all the requests that its prompt allows. */
  z.object({ kind: z.literal("looped") }),
  /** OpenCode quit or died during the turn. */
  z.object({ kind: z.literal("interrupted") }),
  z.object({ kind: z.literal("never_started"), reason: z.string() }),
  /** The hub halted it. */
  z.object({ kind: z.literal("withdrawn") }),
  /** Not sent, because the session was in another turn. It is idle now. */
  z.object({ kind: z.literal("deferred") }),
  z.object({ kind: z.literal("gone") }),
]);
export type TurnOutcome = z.infer<typeof TurnOutcome>;

export const TurnResult = z.object({ outcome: TurnOutcome, usage: Usage.optional() });
export type TurnResult = z.infer<typeof TurnResult>;
