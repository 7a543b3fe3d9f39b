import { existsSync, mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { runRetention } from "../../../src/relay/retention/retention.ts";
import { enqueue } from "../../../src/relay/rooms/mailbox.ts";
import { calmScenario } from "../../simulation/scenario.ts";
import { simulate } from "../../simulation/simulate.ts";

const DAY_MS = 24 * 60 * 60_000;

/** Takes over the hub of a simulation that has stopped, with a day's retention on a clock that the test sets. */
async function retain({ hubs, store: { db }, disk }) {
  const scratch = mkdtempSync(join(tmpdir(), "team-relay-runs-"));
  const { relay } = hubs.current;
  const [runId] = disk.owed.runs;
  const folder = join(scratch, runId);
  mkdirSync(folder);
  let now = disk.now;
  const timers = [];
  const errors = [];
  const after = (ms, callback) => {
    timers.push({ ms, callback });
    return () => {};
  };
  const services = {
    ...relay,
    clock: { now: () => now, after },
    log: { error: (each) => errors.push(each) },
  };
  const stop = runRetention(services, { keepMs: DAY_MS, runFolders: scratch });
  onTestFinished(async () => {
    await stop();
    rmSync(scratch, { recursive: true });
    expect(errors).toEqual([]);
  });

  /** Fires the one timer, and waits for the sweep that it starts. */
  async function sweepAfter(ms: number) {
    now += ms;
    await timers.pop().callback();
  }
  return {
    db,
    runId,
    folder,
    timers,
    sweepAfter,
    ask: (name, input = {}) => relay.call(name, input, { as: "person" }),
  };
}

const finished = async () => retain(await simulate(calmScenario()));

it("keeps history until it is of age, and sleeps until then", async () => {
  const { db, folder, timers, sweepAfter } = await finished();
  const entries = await db.journalEntry.count();

  await sweepAfter(0);

  expect([await db.journalEntry.count(), existsSync(folder)]).toEqual([entries, true]);
  expect(timers.map(({ ms }) => Math.round(ms / 3_600_000))).toEqual([24]);
});

it("prunes a finished run with all that is its own and a finished task, and then sets no timer", async () => {
  const { db, runId, folder, timers, sweepAfter, ask } = await finished();

  await sweepAfter(DAY_MS);

  const actors = await db.actor.findMany();
  const [room, ...otherRooms] = await db.room.findMany();
  expect([...new Set(actors.map(({ machine }) => machine))]).toEqual(["inbox"]);
  expect([room.runId, otherRooms]).toEqual([null, []]);
  const streams = await db.journalEntry.findMany({ distinct: "stream" });
  expect(streams.map(({ stream }) => stream).sort()).toEqual(
    [room.code, ...actors.map(({ id }) => id)].sort(),
  );
  expect(
    JSON.stringify([actors, await db.claim.findMany(), await db.participation.findMany()]),
  ).not.toContain(runId);
  expect([await db.task.count(), await db.message.count(), await db.claim.count()]).toEqual([0, 2, 4]);
  expect([existsSync(folder), timers]).toEqual([false, []]);
  await expect(ask("team_status", { runId })).rejects.toMatchObject({ code: "NOT_FOUND" });
  expect(await ask("journal_verify")).toMatchObject({ faults: [] });
});

it("keeps a run whose worktrees have not been removed", async () => {
  const stopWhen = async ({ trace }) => trace.some((line) => line.includes("workspace.remove"));
  const { db, runId, folder, sweepAfter, ask } = await retain(await simulate(calmScenario(), { stopWhen }));
  // As after a landing that collided, or a cancel: the run is over, and nothing is due from a host.
  await db.effect.deleteMany();

  await sweepAfter(DAY_MS);

  expect([(await ask("team_status", { runId })).status, existsSync(folder)]).toEqual(["completed", true]);
});

it("keeps a run whose repository holds work that has not landed", async () => {
  const onStart = ({ opencodes: [{ context }] }) => {
    context.workspaces.remove = async () => ({ worktrees: 1, takeCommand: "take" });
  };
  const { folder, sweepAfter } = await retain(await simulate(calmScenario(), { onStart }));

  await sweepAfter(DAY_MS);

  expect(existsSync(folder)).toBe(true);
});

it("keeps a run until the messages of its room have been delivered", async () => {
  const world = await simulate(calmScenario());
  const { db, runId, folder, sweepAfter, ask } = await retain(world);
  const { code: roomCode } = await db.room.findFirst({ where: { runId } });
  const { sessionID } = await db.mail.findFirst();
  await ask("session_pause", { sessionID });
  const envelope = { threadId: "thread", seq: 1, bytes: 1 };
  await world.hubs.current.relay.engine.transact((tx) => enqueue(tx, { roomCode }, { sessionID }, envelope));

  await sweepAfter(DAY_MS);

  expect([await db.room.count({ where: { runId } }), existsSync(folder)]).toEqual([1, true]);
});

it("forgets a dead host, unless it owns a session that is still in a room", async () => {
  const { db, sweepAfter } = await finished();
  const dead = { project: "/elsewhere", pid: 0, released: true, seenAt: 0 };
  await db.host.create({ data: { ...dead, id: "idle" } });
  await db.host.create({ data: { ...dead, id: "in a room" } });
  const claim = { kind: "session", project: "/elsewhere", updatedAt: 0 };
  await db.claim.create({ data: { ...claim, subject: "ses_idle", hostId: "idle" } });
  const { sessionID } = await db.member.findFirst({
    where: { roomCode: (await db.mail.findFirst()).roomCode },
  });
  await db.claim.update({ where: { subject: sessionID }, data: { hostId: "in a room" } });

  await sweepAfter(0);

  expect(await db.host.findMany({ where: { released: true } })).toMatchObject([{ id: "in a room" }]);
});
