import { z } from "zod";
import { ClusterWorker, Job, remoteRunId } from "../cluster.ts";
import { RunStatus } from "../status.ts";
import type { Operation } from "./operation.ts";

export const clusterOperations = {
  cluster_join: {
    summary: "Name the cluster's database. The hub keeps the URL in memory, and connects when it needs to.",
    callers: ["person"],
    input: z.strictObject({ url: z.string() }),
    output: z.object({}),
  },
  cluster_submit: {
    summary: "Store a run for the cluster's workers. The same id a second time changes nothing.",
    callers: ["person"],
    input: z.strictObject({
      runId: z.string().refine((id) => remoteRunId(id) === id, "must be run- and 12 hex digits"),
      job: Job.omit({ canceledAt: true }),
      /** The database that is meant, without user and password. A hub that has another refuses the job. */
      cluster: z.string().optional(),
    }),
    output: RunStatus,
  },
  cluster_workers: {
    summary: "List the cluster's workers with their load.",
    callers: ["person"],
    input: z.strictObject({}),
    output: z.object({
      /** Its database, without user and password. Absent if the hub has no cluster. */
      cluster: z.string().optional(),
      workers: z.array(ClusterWorker),
    }),
  },
} as const satisfies Record<string, Operation>;
