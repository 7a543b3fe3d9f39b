import { z } from "zod";

export const JournalEntry = z.object({
  /** Counts from 1 within a stream: a run with its workers, a task, an inbox or a room. */
  seq: z.number(),
  actorId: z.string(),
  /** `created` and `event` changed the actor. `ignored` changed nothing. `note` is a remark or an audit entry. */
  kind: z.enum(["created", "event", "ignored", "note"]),
  type: z.string(),
  data: z.record(z.string(), z.unknown()),
  /** The actor's state afterwards, dotted. */
  state: z.string().optional(),
  at: z.number(),
});
export type JournalEntry = z.infer<typeof JournalEntry>;

export const ActorSnapshot = z.object({
  id: z.string(),
  machine: z.string(),
  value: z.unknown(),
  /** Null at a past position that 0.1.0 wrote, if its context could not be rebuilt. */
  context: z.unknown(),
  seq: z.number(),
  children: z.array(z.object({ id: z.string(), machine: z.string(), value: z.unknown() })),
});
export type ActorSnapshot = z.infer<typeof ActorSnapshot>;

/** The streams that have grown, each with its latest position. Whoever cares reads them again. */
export const Growth = z.record(z.string(), z.number());
export type Growth = z.infer<typeof Growth>;
