import { z } from "zod";

/** What a worker may do to the files in its directory. */
export const Access = z.enum(["read", "write"]);
export type Access = z.infer<typeof Access>;

/** What a worker must hand in at the end of an assignment. */
export const HandInKind = z.enum(["plan", "work", "verdict", "answer"]);
export type HandInKind = z.infer<typeof HandInKind>;

/** One stage of a workflow. Its other fields are the options of its kind. */
export const Stage = z.looseObject({
  name: z.string(),
  kind: z.string(),
  /** The stages to which outcomes lead, where that is not the default. */
  on: z.record(z.string(), z.string()).optional(),
});
export type Stage = z.infer<typeof Stage>;

/** A workflow as a run freezes it. Its roles are frozen with the run's settings. */
export const Workflow = z.object({ name: z.string(), stages: z.tuple([Stage], Stage) });
export type Workflow = z.infer<typeof Workflow>;
