import type { Job } from "../../contract/cluster.ts";
import type { ForwardedOperation, Steering } from "../../contract/cluster-client.ts";
import type { Output } from "../../contract/operations/index.ts";
import type { RunStatus } from "../../contract/status.ts";

/** How a worker has a run done on its own machine. The run has an id of its own there. */
export interface Runner {
  /**
   * Starts the run, or goes on with the one that the directory already has, and resolves with its last status,
   * which has `reportParts`.
   * Once `signal` aborts, it stops all spending, keeps the work, and rejects.
   */
  carryOut(order: Order): Promise<RunStatus>;
  /**
   * Cancels the directory's run if it has one, and removes its worktrees. Its work stays unless `dropWork` is set.
   * Resolves with whether the directory is still needed for that work.
   */
  cleanUp(directory: string, terms: { dropWork: boolean }): Promise<boolean>;
}

export interface Order {
  readonly job: Job;
  /** A checkout of the job's commit. */
  readonly directory: string;
  readonly signal: AbortSignal;
  /** Taken at first. Nothing may be spent while it is released. */
  readonly slot: { release(): void; take(signal: AbortSignal): Promise<void> };
  /** Called once, when the run exists. */
  onStarted(steer: Steer, status: RunStatus): Promise<void>;
  /** Resolves once others can see the status. Never rejects. */
  onStatus(status: RunStatus): Promise<void>;
  /** No model of the run can answer before that time. */
  onOutOfQuota(until: number): void;
}

export type Steer = (operation: ForwardedOperation, input: Steering) => Promise<Output<ForwardedOperation>>;
