import { isDeepStrictEqual } from "node:util";
import { isTerminal } from "../../contract/tasks.ts";
import type { Status, TaskEvent } from "../../machines/task/task.ts";
import { unlessDamaged } from "../engine/snapshots.ts";
import type { Reaction, Unit } from "../engine/unit.ts";
import type { Entry } from "../engine/writes.ts";
import { stakeClaim } from "../hosts/claims.ts";
import { type RunSnapshot, readRun } from "../teams/actors.ts";
import { intervene } from "../teams/intervening.ts";
import { readTask } from "./actors.ts";
import { resultsOf } from "./results.ts";
import { newsOf } from "./run-news.ts";
import { withoutPaths } from "./without-paths.ts";

/** Keeps the table of tasks in step with their journals, and each team's task in step with its run. */
export const followTasks: Reaction = (unit, entry, actor) => {
  if (entry.type === "task.status") return indexStatus(unit, entry);
  if (entry.type === "task.opened") return shareSession(unit, entry);
  if (actor?.machine === "run" && (actor.snapshot as RunSnapshot).context.origin === "a2a")
    return followRun(unit, entry).catch(unlessDamaged);
  return undefined;
};

async function indexStatus({ db }: Unit, { actorId: id, data }: Entry): Promise<void> {
  const { state: status, at: statusAt } = data.status as Status;
  await db.task.updateMany({ where: { id }, data: { status, statusAt } });
}

async function shareSession(unit: Unit, { actorId: id, data }: Entry): Promise<void> {
  const sessionID = data.sessionID as string | null;
  const { project, hostId } = await unit.db.claim.findUniqueOrThrow({ where: { subject: id } });
  if (sessionID !== null) await stakeClaim(unit, { subject: sessionID, kind: "session", project, hostId });

  const { caller, contextId } = (await readTask(unit, id)).context;
  const where = { caller, contextId, project, ownsSession: true, sessionID: null };
  const waiting = await unit.db.task.findMany({ where, orderBy: { position: "asc" }, select: { id: true } });
  for (const other of waiting)
    if (other.id !== id)
      await unit.send<TaskEvent>(other.id, { type: "session.shared", sessionID }).catch(unlessDamaged);
  await unit.db.task.updateMany({ where, data: { sessionID } });
}

async function followRun(unit: Unit, { actorId: runId, type, data }: Entry): Promise<void> {
  const row = await unit.db.task.findUnique({ where: { runId }, select: { id: true } });
  if (!row) return;
  const task = (await readTask(unit, row.id)).context;
  // The run as it is now: the states that it passed through within this transaction were never seen by anyone.
  const run = await readRun(unit, runId);
  if (isTerminal(task.status.state)) {
    // The host had launched it before it heard that the task was canceled.
    if (type === "run.created" && !run.context.end) await intervene(unit, runId, "cancel", { by: "peer" });
    return;
  }
  const news = newsOf(run);
  if (!isDeepStrictEqual(JSON.parse(JSON.stringify(news)), task.run)) {
    const artifacts = run.context.end ? await resultsOf(run.context) : undefined;
    await unit.send<TaskEvent>(task.id, { type: "run.changed", news, artifacts });
  }
  if (type === "question") {
    const text = withoutPaths(run.context, String(data.text));
    await unit.send<TaskEvent>(task.id, { type: "run.asked", alias: String(data.alias), text });
  }
}
