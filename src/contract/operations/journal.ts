import { z } from "zod";
import { ActorSnapshot, JournalEntry } from "../journal.ts";
import { count, name } from "./arguments.ts";
import type { Operation } from "./operation.ts";

export const journalOperations = {
  journal_events: {
    summary: "Read the journal of a run, worker, task, session or room.",
    callers: ["person"],
    input: z.strictObject({ id: name, afterSeq: count.default(0), limit: count.default(500) }),
    output: z.object({ id: z.string(), events: z.array(JournalEntry), latestSeq: z.number() }),
  },
  journal_snapshot: {
    summary: "Show an actor's snapshot, now or at an earlier position of its journal.",
    callers: ["person"],
    input: z.strictObject({ id: name, at: count.optional() }),
    output: ActorSnapshot,
  },
  journal_verify: {
    summary: "Check that every journal is whole and leads to the stored snapshot.",
    callers: ["person"],
    input: z.strictObject({}),
    output: z.object({
      actors: z.number(),
      faults: z.array(z.object({ id: z.string(), reason: z.string() })),
    }),
  },
} as const satisfies Record<string, Operation>;
