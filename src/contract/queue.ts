import { z } from "zod";
import { RunStatus } from "./status.ts";

/** What a run means for those behind it. `away`: no OpenCode is open for it. */
export const Standing = z.enum(["waiting", "working", "needs_user", "paused", "away", "over"]);
export type Standing = z.infer<typeof Standing>;

/** A run that was added to a queue, before or after its turn. `task` is cut to one line. */
export const QueueEntry = RunStatus.pick({
  runId: true,
  task: true,
  status: true,
  state: true,
  outcome: true,
  usage: true,
}).extend({
  project: z.string(),
  standing: Standing,
  /** From 1, until its turn. */
  position: z.number().optional(),
  /** What it waits for, what it is doing, what it needs, or where its change is. */
  note: z.string(),
});
export type QueueEntry = z.infer<typeof QueueEntry>;

export const QueueList = z.object({
  /** Project by project: those that have had their turn, and then the others in their order. */
  entries: z.array(QueueEntry),
  /** Whether anything more will happen without the user. */
  isMoving: z.boolean(),
  /** What landed, what it cost and what needs the user. */
  summary: z.string(),
});
export type QueueList = z.infer<typeof QueueList>;
