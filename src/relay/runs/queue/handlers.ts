import { RelayError } from "../../../contract/errors.ts";
import type { Caller } from "../../../contract/operations/operation.ts";
import type { queueOperations } from "../../../contract/operations/queue.ts";
import type { Started } from "../../../contract/operations/teams.ts";
import type { QueueList } from "../../../contract/queue.ts";
import { newRunId } from "../../../contract/runs.ts";
import { isQueued } from "../../../machines/run/queue.ts";
import type { Run } from "../../../machines/run/run.ts";
import type { Transaction } from "../../engine/transaction.ts";
import type { Handlers, Services } from "../../services.ts";
import { readRun } from "../actors.ts";
import { findRun } from "../find-run.ts";
import { intervene } from "../intervening.ts";
import { requireRoom } from "./admission.ts";
import { planQueue } from "./plan.ts";
import { readRuns } from "./read-runs.ts";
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
    async queue_add({ ticket, tasks, ...choices }) {
      const host = await hosts.withTicket(ticket);
      requireRoom(await readRuns(engine, { project: host.project, open: true }), tasks.length);
      const added: Started[] = [];
      for (const task of tasks) {
        const start = { ...choices, runId: newRunId(), task, queue: true, unhosted: true };
        await hosts.directCall(host.id, "run.launch", { ...start, origin: "cli" }).catch((error: unknown) => {
          if (added.length === 0 || !(error instanceof RelayError)) throw error;
          const kept = `The first ${added.length} of the ${tasks.length} tasks are queued, and the others are not.`;
          throw new RelayError(error.code, `${error.message} ${kept}`);
        });
        added.push(await started(start.runId));
      }
      return { added };
    },

    async queue_adopt({ ticket }) {
      const successor = await hosts.withTicket(ticket);
      const { entries } = await list(successor.project);
      await hosts.reassign({ runIds: entries.map(({ runId }) => runId), successor });
      return list(successor.project);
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

function requireQueued(run: Run): void {
  if (isQueued(run)) return;
  const why = run.end
    ? "It is over."
    : `It has begun. To stop it, run \`team-relay intervene ${run.id} cancel\`.`;
  throw new RelayError("CONFLICT", `${run.id} does not wait in a queue. ${why}`);
}
