import type { ClusterWorker, Job } from "./cluster.ts";
import type { Input, Output } from "./operations/index.ts";
import type { RunStatus } from "./status.ts";

/** The operations that go to the worker which has the run. */
export const forwardedOperations = ["team_intervene", "team_apply_policy"] as const;
export type ForwardedOperation = (typeof forwardedOperations)[number];

/** A hub's way to the cluster. While its database cannot be reached, each method rejects with `CLUSTER_UNAVAILABLE`. */
export interface ClusterClient {
  /** The database, without user and password. */
  readonly name: string;
  /** Resolves once the job is on the database's disk, with its status as it was queued. */
  submit(runId: string, job: Job): Promise<RunStatus>;
  /** With `detail`. Rejects with `NOT_FOUND`. */
  status(runId: string): Promise<RunStatus>;
  /** The newest runs, at most `take` of them. */
  newest(filter: { open?: boolean }, take: number): Promise<{ id: string; createdAt: number }[]>;
  count(filter: { open?: boolean }): Promise<number>;
  /** Leaves out a job that is not valid. */
  statuses(runIds: readonly string[]): Promise<Map<string, RunStatus>>;
  blocked(): Promise<RunStatus[]>;
  workflowOf(runId: string): Promise<Job["workflow"]>;
  steer(runId: string, operation: ForwardedOperation, input: Steering): Promise<Output<ForwardedOperation>>;
  workers(): Promise<ClusterWorker[]>;
  close(): Promise<void>;
}

export type Steering = Input<ForwardedOperation>;

/** `onChange` gets the id of each run that changes, or `workers`. It must not throw. */
export type ConnectCluster = (url: string, onChange: (stream: string) => void) => Promise<ClusterClient>;
