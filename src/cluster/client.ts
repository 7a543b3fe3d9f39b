import type { Pool } from "pg";
import { Job } from "../contract/cluster.ts";
import type {
  ClusterClient,
  ConnectCluster,
  ForwardedOperation,
  Steering,
} from "../contract/cluster-client.ts";
import { RelayError } from "../contract/errors.ts";
import type { Output } from "../contract/operations/index.ts";
import { teamOperations } from "../contract/operations/teams.ts";
import { isOver, type RunStatus } from "../contract/status.ts";
import { parseAddress, unavailable } from "./address.ts";
import { openDatabase, PRIORITY, Queue, queueOf, storable } from "./database.ts";
import { queuedStatus, statusOfJob } from "./job-status.ts";
import { blockedJobs, countJobs, type JobRow, newestJobs, readJobs } from "./job-table.ts";
import { Messages } from "./messages.ts";

export const jobOptions = {
  /** For an error on the worker, such as a fetch that fails. A lost worker is counted apart. */
  attempts: 3,
  backoff: { type: "exponential", delay: 5000 },
  priority: PRIORITY,
};

export const connectCluster: ConnectCluster = async (url, onChange) => {
  const address = parseAddress(url);
  const pool = await openDatabase(address, 1);
  const messages = new Messages(pool);
  const queues = queuesOn(pool);
  const orUnavailable = <Result>(work: Promise<Result>): Promise<Result> =>
    work.catch((error: unknown) => Promise.reject(unavailable(address, error)));

  async function find(runId: string): Promise<{ row: JobRow; run: RunStatus; job: Job }> {
    const [row] = await readJobs(pool, [runId]);
    if (!row)
      throw new RelayError(
        "NOT_FOUND",
        `The cluster at ${address.name} has no run ${runId}. \`team-relay runs\` lists its runs.`,
      );
    const run = statusOfJob(row);
    if (run) return { row, run, job: Job.parse(row.data) };
    const cause = row.failure ?? "It is not valid, or a newer Team Relay wrote it.";
    throw new RelayError("CONFLICT", `The job of ${runId} cannot be read. ${cause}`);
  }

  async function submit(runId: string, job: Job): Promise<RunStatus> {
    const queue = await queues.get(queueOf(job.repository));
    const { timestamp } = await queue.add("run", storable(job), { ...jobOptions, jobId: runId });
    await messages.announce(runId);
    // Not read back: if that failed, the user would submit a stored task a second time.
    return queuedStatus(runId, job, timestamp);
  }

  async function steer(
    runId: string,
    operation: ForwardedOperation,
    input: Steering,
  ): Promise<Output<ForwardedOperation>> {
    const { row, run, job } = await find(runId);
    if (isOver(run)) throw new RelayError("CONFLICT", `${runId} is already over (${run.outcome}).`);
    const reply = await messages.call(runId, { operation, input });
    if (typeof reply === "object") return teamOperations[operation].output.parse(reply.output);

    if (operation !== "team_intervene" || input.action !== "cancel" || input.targetAlias)
      throw new RelayError(
        "CONFLICT",
        reply === "nobody"
          ? `No worker is at work on ${runId} now, so it can only be canceled. ${run.nextStep}`
          : `The worker that has ${runId} does not answer. See its status, and try again.`,
      );
    const stored = await (await queues.get(row.queue)).getJob(runId);
    await stored?.updateData({ ...job, canceledAt: Date.now() });
    // A worker looks for that mark once it answers calls. This reaches one that looked just before.
    if (reply === "nobody") await messages.call(runId, { operation, input }).catch(() => undefined);
    await messages.announce(runId);
    const { status, nextStep } = (await find(runId)).run;
    return { runId, action: "cancel", changed: "The run is canceled.", status, nextStep };
  }

  const client: ClusterClient = {
    name: address.name,
    submit: (runId, job) => orUnavailable(submit(runId, job)),
    status: async (runId) => (await orUnavailable(find(runId))).run,
    workflowOf: async (runId) => (await orUnavailable(find(runId))).job.workflow,
    newest: ({ open }, take) => orUnavailable(newestJobs(pool, open, take)),
    count: ({ open }) => orUnavailable(countJobs(pool, open)),
    async statuses(runIds) {
      const runs = (await orUnavailable(readJobs(pool, runIds))).map((row) => [row.id, statusOfJob(row)]);
      return new Map(runs.filter((entry): entry is [string, RunStatus] => entry[1] !== undefined));
    },
    async blocked() {
      const rows = await orUnavailable(blockedJobs(pool).then((ids) => readJobs(pool, ids)));
      return rows.flatMap((row) => statusOfJob(row) ?? []).filter(({ status }) => status === "blocked");
    },
    steer: (...call) => orUnavailable(steer(...call)),
    workers: () => orUnavailable(messages.workers()),
    async close() {
      await Promise.allSettled([messages.close(), queues.close()]);
      await pool.end();
    },
  };
  await orUnavailable(messages.onChange(onChange)).catch(async (error: unknown) => {
    await client.close();
    throw error;
  });
  return client;
};

type RunQueue = InstanceType<typeof Queue<Job>>;

function queuesOn(pool: Pool): { get(name: string): Promise<RunQueue>; close(): Promise<unknown> } {
  const queues = new Map<string, RunQueue>();
  return {
    async get(name) {
      // Nobody reads BullMQ's events, and each would keep a copy of a run's status.
      const options = { connection: pool, streams: { events: { maxLen: 100 } } };
      const queue = queues.get(name) ?? new Queue<Job>(name, options).on("error", () => {});
      queues.set(name, queue);
      // A queue that could not connect at first never tries again.
      await queue.waitUntilReady().catch((error: unknown) => {
        queues.delete(name);
        throw error;
      });
      return queue;
    },
    close: () => Promise.all([...queues.values()].map((queue) => queue.close())),
  };
}
