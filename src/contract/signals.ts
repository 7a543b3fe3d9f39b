import { z } from "zod";

export const PlanStep = z.object({
  id: z.string(),
  title: z.string(),
  instructions: z.string(),
  dependsOn: z.array(z.string()),
  files: z.array(z.string()),
});
export type PlanStep = z.infer<typeof PlanStep>;

export const Verdict = z.enum(["final-acceptance-pass", "changes-requested"]);
export type Verdict = z.infer<typeof Verdict>;

/** A test that an implementer took out on purpose. The name may be that of its file or suite. */
export const RemovedTest = z.object({ name: z.string(), reason: z.string() });
export type RemovedTest = z.infer<typeof RemovedTest>;

const signal = <Kind extends string>(kind: Kind) =>
  z.object({
    kind: z.literal(kind),
    note: z.string(),
    /** `source`, `handoffTo` and fields that the relay does not know. */
    metadata: z.record(z.string(), z.unknown()).optional(),
  });

/** The message for a commit of the whole change. */
const commit = z.string().optional();

const evidence = z.array(z.string()).optional();

/** What a worker said, once read for its assignment. `[TEAM_DONE]` is what that asks for. */
export const Signal = z.discriminatedUnion("kind", [
  signal("ready"),
  signal("progress").extend({ phase: z.string().optional(), progress: z.number().optional(), evidence }),
  signal("blocker").extend({ phase: z.string().optional(), evidence }),
  signal("plan").extend({ steps: z.array(PlanStep), fixes: z.array(z.string()) }),
  signal("work").extend({
    evidence,
    commit,
    deliverables: z.array(z.string()).optional(),
    removedTests: z.array(RemovedTest).optional(),
    /** Why the implementer thinks that a locked test is wrong. */
    dispute: z.string().optional(),
    /** The implementer has changed nothing on purpose. */
    unchanged: z.boolean().optional(),
  }),
  signal("tests").extend({ reproduced: z.boolean() }),
  /** A candidate's letter, or empty if none was named. */
  signal("choice").extend({ choice: z.string() }),
  signal("answer"),
  signal("verdict").extend({
    verdict: Verdict,
    commit,
    findings: z.array(z.string()),
    /** The removed tests to which the reviewer agrees. */
    removedTests: z.array(z.string()).optional(),
  }),
]);
export type Signal = z.infer<typeof Signal>;
export type SignalOf<Kind extends Signal["kind"]> = Extract<Signal, { kind: Kind }>;

/** How far a worker says that it is with its assignment. */
export const ReportedProgress = z.object({
  phase: z.string().optional(),
  progress: z.number().optional(),
  evidence,
});
export type ReportedProgress = z.infer<typeof ReportedProgress>;

export type SignalReading =
  | { found: "signal"; signal: Signal }
  /** `reason` is told to the sender, who must be able to fix the signal from it. */
  | { found: "refused"; reason: string }
  | { found: "nothing" };
