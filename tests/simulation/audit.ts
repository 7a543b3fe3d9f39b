import { isDeepStrictEqual } from "node:util";
import type { RunStatus } from "../../src/contract/status.ts";
import { inboxId } from "../../src/machines/inbox/inbox.ts";
import { FAILED, nodesOf } from "../../src/machines/workflow/routes.ts";
import { changingKinds } from "../../src/relay/engine/changes.ts";
import type { Engine } from "../../src/relay/engine/engine.ts";
import { readJournal } from "../../src/relay/engine/journal.ts";
import { serialize } from "../../src/relay/engine/snapshots.ts";
import { replayEntry } from "../../src/relay/engine/transitions.ts";
import { FORMAT } from "../../src/relay/store/format.ts";
import { readTask } from "../../src/relay/tasks/actors.ts";
import { namesChanged } from "./files.ts";
import { promptsIn, stepFiles } from "./models.ts";
import type { Repository } from "./repository.ts";
import { team } from "./workflows.ts";
import type { World } from "./world.ts";

/** Whether the hub owes nothing more. It reads the tables, so that no bug in the hub can hide work. */
export async function isFinished(world: World) {
  const { db } = world.store;
  const { opencodes, disk } = world;
  const open = await db.actor.count({ where: { machine: { in: ["run", "task"] }, open: true } });
  if (open > 0 || opencodes.some((each) => each.turns().length > 0)) return false;
  for (const member of disk.owed.members) if (await isPaused(world, member)) return false;
  return (await db.effect.count()) === 0;
}

export async function isPaused({ store }: World, sessionID: string) {
  return (await store.db.actor.count({ where: { id: inboxId(sessionID), state: "paused" } })) > 0;
}

/** Holds what happened in the end against what was acknowledged. */
export async function audit(world: World, unsuccessful: string[] = []) {
  const { disk, referee, hubs, store } = world;
  const { relay } = hubs.current;
  const ask = (name, input) => relay.call(name, input, { as: "person" });
  const runIds = [...disk.owed.runs];

  for (const { taskId, text } of disk.owed.tasks) {
    const { status, runId, artifacts } = (await readTask(relay.engine, taskId)).context;
    if (runId) runIds.push(runId);
    if (unsuccessful.includes(taskId) || referee.canceledRuns.has(runId)) continue;
    const hadCause = runId
      ? isWaiting(disk.repositories[runId]) || (status.state === "failed" && mayFail(world))
      : status.failure || /cut short/.test(status.text);
    referee.demand(status.state === "completed" || hadCause, `${taskId} is ${status.state}: ${status.text}`);
    const isAnswered = runId || hadCause || JSON.stringify(artifacts).includes(`Answer to ${text}`);
    referee.demand(isAnswered, `${taskId} lacks the answer to its own message.`);
  }
  referee.demand((await store.db.task.count()) === disk.owed.tasks.length, "A task was created twice.");
  referee.demand((await ask("run_list", {})).total === runIds.length, "A run was lost or created twice.");
  if (referee.breach) return;

  for (const runId of runIds.filter((id) => !unsuccessful.includes(id)))
    auditRun(world, await ask("team_status", { runId, detail: true }));

  const heardBy = (sessionID) =>
    promptsIn(disk.sessions[sessionID])
      .join()
      .match(/<message \d+>/g) ?? [];
  for (const member of disk.owed.members) {
    const owed = disk.owed.messages.filter(({ to }) => to === member).sort((a, b) => a.seq - b.seq);
    const [sent, heard] = [owed.map(({ text }) => text).join(), heardBy(member).join()];
    referee.demand(sent === heard, `${member} was sent [${sent}] and got [${heard}].`);
  }

  const { faults } = await ask("journal_verify", {});
  referee.demand(faults.length === 0, `The journal does not verify: ${JSON.stringify(faults)}`);
  const strays = await nondeterministicActors(relay.engine);
  referee.demand(strays.length === 0, `A replay gives another snapshot for ${strays.join(", ")}.`);
}

const isWaiting = ({ delivery }: Repository) => delivery === "collided" || delivery === "postponed";

/** A workflow may lead an outcome there, or have no implementer to send the work back to. */
function mayFail({ scenario }: World) {
  return nodesOf(scenario.workflow).some(({ edges }) => edges.some(({ target }) => target === FAILED));
}

function auditRun(world: World, { runId, status, outcome, managerSessionID, detail }: RunStatus) {
  const { disk, referee, acceptance, scenario } = world;
  const isTeam = scenario.workflow === team;
  const wasCanceled = referee.canceledRuns.has(runId);
  const isExpected = { completed: true, canceled: wasCanceled, failed: mayFail(world) }[status];
  referee.demand(isExpected, `${runId} ended as ${status}: ${detail.report}`);
  world.reached.add(`outcome: ${outcome}`);
  const headline = new RegExp(
    `run ${runId} (was accepted|was canceled|failed|answered|is not in your files)`,
  );
  const reports = promptsIn(disk.sessions[managerSessionID]).filter((text) => headline.test(text));
  referee.demand(reports.length === 1, `The manager of ${runId} got ${reports.length} reports.`);

  const repository = disk.repositories[runId];
  if (!repository) return referee.demand(wasCanceled, `${runId} never had a workspace.`);
  const { base, files, worktrees, delivery, successor } = repository;
  const changed = namesChanged(base, files);
  if (changed.length > 0) acceptance.ended(runId, detail.landing?.status, status === "canceled");
  if (status !== "completed") return;
  referee.demand(delivery || changed.length === 0, `${runId} was accepted, and its change went nowhere.`);
  // A later landing that was canceled has not taken the work over, even if its change is stuck in the user's files.
  const isTakenOver = disk.repositories[successor]?.delivery && !referee.canceledRuns.has(successor);
  const keepsWorktrees = isWaiting(repository) && !isTakenOver;
  referee.demand(
    keepsWorktrees || Object.keys(worktrees).length === 0,
    `${runId} left its worktrees behind.`,
  );
  if (!isTeam) return;
  const isLanded = outcome === "applied" || referee.canceledRuns.size > 0;
  referee.demand(isLanded, `${runId} ended as ${outcome}, and no later landing applied it.`);
  for (const file of stepFiles(scenario.steps))
    referee.demand(
      changed.some((name) => name.endsWith(file)),
      `${runId} did not land ${file}.`,
    );
}

/** The actors whose events do not replay to their snapshot. Those that an older release began had other charts. */
export async function nondeterministicActors(engine: Engine): Promise<string[]> {
  const { db } = engine.store;
  const ids: string[] = [];
  for (const { actorId } of await db.journalEntry.findMany({ where: { kind: "created", format: FORMAT } })) {
    const { machine, stream, snapshot } = await db.actor.findUniqueOrThrow({ where: { id: actorId } });
    const entries = await readJournal(engine, { stream, actorId, kinds: changingKinds });
    const replayed = entries.reduce(
      (before, entry) => replayEntry(engine.charts, machine, before, entry),
      undefined,
    );
    if (!isDeepStrictEqual(JSON.parse(serialize(replayed)), JSON.parse(snapshot))) ids.push(actorId);
  }
  return ids;
}
