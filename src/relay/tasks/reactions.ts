import { isDeepStrictEqual } from "node:util";
import { isTerminal } from "../../contract/tasks.ts";
import type { Status } from "../../machines/task/task.ts";
import { unlessDamaged } from "../engine/snapshots.ts";
import type { Reaction, Transaction } from "../engine/transaction.ts";
import type { Entry } from "../engine/writes.ts";
import { assignOwner } from "../hosts/ownership.ts";
import { type RunSnapshot, readRun } from "../runs/actors.ts";
import { readTask } from "./actors.ts";
import { resultsOf } from "./results.ts";
import { progressOf } from "./run-progress.ts";
import { withoutPaths } from "./without-paths.ts";

/** Keeps the table of tasks in step with their journals, and each team's task in step with its run. */
export const followTasks: Reaction = (tx, entry, actor) => {
  if (entry.type === "task.status") return indexStatus(tx, entry);
  if (entry.type === "task.opened") return shareSession(tx, entry);
  if (actor?.machine === "run" && (actor.snapshot as RunSnapshot).context.origin === "a2a")
    return followRun(tx, entry).catch(unlessDamaged);
  return undefined;
};

async function indexStatus(tx: Transaction, { actorId: id, data }: Entry): Promise<void> {
  const { state: status, at: statusAt } = data.status as Status;
  await tx.update("task", { id }, { status, statusAt });
}

async function shareSession(tx: Transaction, { actorId: id, data }: Entry): Promise<void> {
  const sessionID = data.sessionID as string | null;
  const { project, hostId } = await tx.db.claim.findUniqueOrThrow({ where: { subject: id } });
  if (sessionID !== null) await assignOwner(tx, { subject: sessionID, kind: "session", project, hostId });

  const { caller, contextId } = (await readTask(tx, id)).context;
  const where = { caller, contextId, project, ownsSession: true, sessionID: null };
  const waiting = await tx.db.task.findMany({ where, orderBy: { position: "asc" }, select: { id: true } });
  for (const other of waiting)
    if (other.id !== id)
      await tx.send<"task">(other.id, { type: "session.shared", sessionID }).catch(unlessDamaged);
  await tx.db.task.updateMany({ where, data: { sessionID } });
}

async function followRun(tx: Transaction, { actorId: runId, type, data }: Entry): Promise<void> {
  const row = await tx.db.task.findUnique({ where: { runId }, select: { id: true } });
  if (!row) return;
  if (type === "run.created") await tx.offer<"task">(row.id, { type: "run.launched" });
  const task = (await readTask(tx, row.id)).context;
  if (isTerminal(task.status.state)) return;
  // The run as it is now: the states that it passed through within this transaction were never seen by anyone.
  const run = await readRun(tx, runId);
  const progress = progressOf(run);
  if (!isDeepStrictEqual(JSON.parse(JSON.stringify(progress)), task.run)) {
    const artifacts = run.context.end ? await resultsOf(run.context) : undefined;
    await tx.send<"task">(task.id, { type: "run.changed", news: progress, artifacts });
  }
  if (type === "question") {
    const text = withoutPaths(run.context, String(data.text));
    await tx.send<"task">(task.id, { type: "run.asked", alias: String(data.alias), text });
  }
}
