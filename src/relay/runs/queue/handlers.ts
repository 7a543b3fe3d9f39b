import { createHash } from "node:crypto";
import { RelayError } from "../../../contract/errors.ts";
import type { Caller } from "../../../contract/operations/operation.ts";
import type { queueOperations } from "../../../contract/operations/queue.ts";
import type { Started } from "../../../contract/operations/teams.ts";
import type { QueueList } from "../../../contract/queue.ts";
import { newRunId } from "../../../contract/runs.ts";
import { isQueued } from "../../../machines/run/queue.ts";
import type { Run } from "../../../machines/run/run.ts";
import { listActors } from "../../engine/listing.ts";
import type { Transaction } from "../../engine/transaction.ts";
import type { Handlers, Services } from "../../services.ts";
import { readRun } from "../actors.ts";
import { findRun } from "../find-run.ts";
import { intervene } from "../intervening.ts";
import { requireRoom } from "./admission.ts";
import { planQueue } from "./plan.ts";
import { readRuns, readUnsummarized } from "./read-runs.ts";
import { listOf } from "./view.ts";

export function queueHandlers(
  { engine, hosts }: Services,
  started: (runId: string) => Promise<Started>,
): Handlers<typeof queueOperations> {
  /** In a transaction, so that no run is seen both before and after its end, or neither. */
  function list(project?: string, include: string[] = []): Promise<QueueList> {
    return engine.transact(async (tx) => {
      const ended = await readRuns(tx, { ids: include, open: false });
      return listOf(await readRuns(tx, { open: true }), ended, project);
    });
  }

  async function change(
    named: string,
    caller: Caller,
    apply: (tx: Transaction, run: Run) => Promise<unknown>,
  ): Promise<QueueList> {
    const runId = await findRun(engine, { runId: named }, caller);
    const project = await engine.transact(async (tx) => {
      const { context: run } = await readRun(tx, runId);
      requireQueued(run);
      await apply(tx, run);
      return run.project;
    });
    return list(project);
  }

  return {
    async queue_add({ ticket, tasks, ...choices }, { callId }) {
      const host = await hosts.withTicket(ticket);
      const starts = tasks.map((task, index) => ({ task, runId: runIdOf(callId, index) }));
      const earlier = await listActors(engine, { ids: starts.map(({ runId }) => runId) });
      const missing = starts.filter(({ runId }) => !earlier.some(({ id }) => id === runId));
      requireRoom(await readRuns(engine, { project: host.project, open: true }), missing.length);
      for (const start of missing) {
        const launch = { ...choices, ...start, origin: "cli", queue: true, unhosted: true } as const;
        await hosts.directCall(host.id, "run.launch", launch).catch((error: unknown) => {
          const count = starts.indexOf(start);
          if (count === 0 || !(error instanceof RelayError)) throw error;
          const kept = `The first ${count} of the ${tasks.length} tasks are queued, and the others are not.`;
          throw new RelayError(error.code, `${error.message} ${kept}`);
        });
      }
      const added: Started[] = [];
      for (const { runId } of starts) added.push(await started(runId));
      return { added };
    },

    async queue_adopt({ ticket }) {
      const successor = await hosts.withTicket(ticket);
      const { project } = successor;
      const open = await readRuns(engine, { project, open: true });
      const queued = open.map(({ context }) => context).filter(({ queue }) => queue);
      const earlier = await readUnsummarized(engine, queued);
      await hosts.reassign({ runIds: queued.map(({ id }) => id), successor });
      return list(
        project,
        earlier.map(({ context }) => context.id),
      );
    },

    queue_list: ({ project, include }) => list(project, include),

    queue_move: ({ runId, position }, caller) =>
      change(runId, caller, async (tx, { id, project }) => {
        const before = planQueue(await readRuns(tx, { project, open: true }), project).map(({ run }) => run);
        const after = before.map((run) => run.id).filter((other) => other !== id);
        after.splice(position - 1, 0, id);
        for (const [index, moved] of after.entries()) {
          const { id: earlier, queue } = before[index] as Run;
          if (queue && moved !== earlier)
            await tx.send<"run">(moved, { type: "queue.moved", order: queue.order });
        }
      }),

    queue_remove: ({ runId }, caller) =>
      change(runId, caller, (tx, { id }) =>
        intervene(tx, id, "cancel", { by: "person", note: "removed from the queue." }),
      ),
  };
}

/** A call that is sent again, because the hub died halfway through it, must not queue a task twice. */
function runIdOf(callId: string | undefined, index: number): string {
  if (!callId) return newRunId();
  return `run-${createHash("sha256").update(`${callId} ${index}`).digest("hex").slice(0, 8)}`;
}

function requireQueued(run: Run): void {
  if (isQueued(run)) return;
  const why = run.end
    ? "It is over."
    : `It has begun. To stop it, run \`team-relay intervene ${run.id} cancel\`.`;
  throw new RelayError("CONFLICT", `${run.id} does not wait in a queue. ${why}`);
}
