import { z } from "zod";
import { Brief, FollowUp, Note } from "./briefs.ts";
import { TaskContent } from "./tasks.ts";
import { Access, HandInKind } from "./workflows.ts";

/** The most that one turn is given to read. A single message that is longer is cut, with a pointer to the rest. */
export const MAIL_BYTES_PER_TURN = 96 * 1024;

/** Names a range of a session's mailbox instead of holding the texts, so that a long queue stays small. */
export const MailContent = z.object({
  kind: z.literal("mail"),
  first: z.number(),
  last: z.number(),
  /** About how long the prompt will be. */
  bytes: z.number(),
  /** How often OpenCode has failed to start a turn with it. */
  failures: z.number().optional(),
});
export type MailContent = z.infer<typeof MailContent>;

/** What a prompt says. The hub sends the data, and the host puts it into words. */
export const Content = z.discriminatedUnion("kind", [
  z.object({
    kind: z.literal("work"),
    role: z.string(),
    access: Access,
    /** Left out when the session has it already. */
    brief: Brief.optional(),
    followUp: FollowUp.optional(),
    notes: z.array(Note),
    instructions: z.string().optional(),
    /** Set if the system prompt of the worker's agent does not explain this kind of hand-in. */
    explain: HandInKind.optional(),
  }),
  z.object({
    kind: z.literal("question"),
    runId: z.string(),
    alias: z.string(),
    text: z.string(),
    blocked: z.boolean(),
  }),
  /** Stored in the chat without a model turn, unless the prompt wakes. */
  z.object({ kind: z.literal("notice"), text: z.string() }),
  MailContent,
  TaskContent,
]);
export type Content = z.infer<typeof Content>;

/** One prompt for one session, delivered through its inbox. */
export const QueuedPrompt = z.object({
  /** The actor that gets the turn's events, and which of its generations this is. */
  sender: z.object({ id: z.string(), generation: z.number() }).optional(),
  content: Content,
  /** Whether it starts a model turn. Otherwise it is only added to the chat. */
  wakes: z.boolean(),
  /** Whether a user who aborts or types into the turn pauses delivery to the session. */
  guarded: z.boolean(),
  /** Without it, the session keeps its own agent, model and variant. */
  as: z.object({ agent: z.string(), model: z.string(), variant: z.string().optional() }).optional(),
  /** The host reports a turn that shows no activity for this long. */
  quietAfterMs: z.number().optional(),
  /** The host stops a turn whose provider sends nothing for `quietAfterMs`, doubled this many times. */
  silences: z.number().optional(),
  /** The host reports the reply's text as it comes. */
  streams: z.boolean().optional(),
  /** The host stops a turn that makes more model requests. */
  maxRequests: z.number().optional(),
});
export type QueuedPrompt = z.infer<typeof QueuedPrompt>;
