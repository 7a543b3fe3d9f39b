import { z } from "zod";
import { limits } from "./limits.ts";
import { MODEL_NAME } from "./settings/values.ts";

// What travels between the machines of a cluster. Whoever reads it from the database treats it as foreign input.

const bounded = (bytes: number): z.ZodString =>
  z
    .string()
    .refine((text) => new TextEncoder().encode(text).length <= bytes, `is longer than ${bytes / 1024} KiB`);

/** A name that git takes for a branch, and for nothing else, such as an option or a range. */
const branchName = z
  .string()
  .max(250)
  .regex(
    /^(?![-./])(?!.*(\.\.|\/\/|\/\.|@\{|\.lock(\/|$)|[./]$))[^\p{Cc} ~^:?*[\\]+$/u,
    "is not a branch's name",
  );

/** A task for any worker that has its repository. It holds no path, URL, setting or key. */
export const Job = z.strictObject({
  /** As `repositoryName` gives it. A worker only compares it with those of its own repositories. */
  repository: z.string().min(1).max(1000),
  commit: z.string().regex(/^([0-9a-f]{40}|[0-9a-f]{64})$/, "is not a commit's full id"),
  /** The remote's branch that a pull request is for. */
  base: branchName.optional(),
  task: bounded(limits.textBytes).refine((task) => task.trim() !== "", "is empty"),
  workflow: z.strictObject({
    name: z.string().regex(/^[^\p{Cc}./\\][^\p{Cc}/\\]{0,99}$/u, "is not a workflow's name"),
    text: bounded(limits.textBytes),
  }),
  land: z.enum(["branch", "pr"]),
  model: z.string().max(200).regex(MODEL_NAME, "is not written as provider/model").optional(),
  /** Set by a cancellation that reached no worker. */
  canceledAt: z.int().min(0).max(8.64e15).optional(),
});
export type Job = z.infer<typeof Job>;

/** What a worker adds when it starts a job's run on its own hub. */
export const ClusterTerms = z.object({
  /** The job's workflow. It is trusted no more than a file of the project. */
  definition: Job.shape.workflow.optional(),
  /** The worker will open a pull request for the run's branch. */
  proposes: z.boolean().optional(),
});
export type ClusterTerms = z.infer<typeof ClusterTerms>;

/** Where a run of the cluster comes from, and where it is. */
export const RemoteRun = Job.pick({ repository: true, commit: true }).extend({
  /** The worker that has it, or that ended it. */
  worker: z.string().optional(),
  /** The result, as it was pushed. */
  published: z.object({ branch: branchName, commit: Job.shape.commit }).optional(),
});
export type RemoteRun = z.infer<typeof RemoteRun>;

/** A remote run's accepted change, once the user's repository has its commits. */
export const ImportedChange = z.object({
  runId: z.string(),
  worker: z.string().optional(),
  base: Job.shape.commit,
  commit: Job.shape.commit,
  message: z.string().optional(),
});
export type ImportedChange = z.infer<typeof ImportedChange>;

export const ClusterWorker = z.object({
  name: z.string(),
  version: z.string(),
  repositories: z.array(z.string()),
  concurrency: z.number(),
  /** The runs that have a slot. */
  running: z.number(),
  /** The runs that it keeps without a slot, such as blocked ones. */
  held: z.number(),
  /** Why it takes no more runs. */
  closed: z.enum(["stopping", "out_of_quota"]).optional(),
  /** When its quota resets. */
  resumeAt: z.string().optional(),
});
export type ClusterWorker = z.infer<typeof ClusterWorker>;

/** Longer than a local run's id. So it is unique among many machines, and a hub knows where to ask. */
export function newRemoteRunId(): string {
  return `run-${crypto.randomUUID().slice(-12)}`;
}

/** The whole id, if this names a run of the cluster. Like any run, it may be named without its "run-". */
export function remoteRunId(named: string | undefined): string | undefined {
  const digits = /^(?:run-)?([0-9a-f]{12})$/.exec(named ?? "")?.[1];
  return digits && `run-${digits}`;
}
