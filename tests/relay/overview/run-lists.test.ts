import { expect, it, vi } from "vitest";
import { summaryLabel } from "../../../src/dashboard/home/summary-label.ts";
import { RunLists } from "../../../src/relay/overview/run-lists.ts";
import { ACCEPT, DONE, PLAN } from "../../machines/samples.ts";
import { eventually } from "../../rig/eventually.ts";
import { startHub } from "../runs/team.ts";

const DAY_MS = 24 * 60 * 60_000;
/** What each turn costs in this hub. */
const TURN = 0.012345;

async function startLists() {
  const hub = await startHub();
  const lists = new RunLists(hub.relay);
  const overview = (query = {}) => lists.overview({ offset: 0, limit: 25, ...query });
  async function endRun(runId: string, task: string, project = "/project") {
    await hub.create({}, { runId, task, project, managerSessionID: `ses_${runId}` });
    await hub.user("team_intervene", { runId, action: "cancel" });
  }
  const turnsByModel = async (query?: object) =>
    (await overview(query)).spending.map(({ model, cost }) => [model, Math.round(cost / TURN)]).sort();
  return { hub, lists, overview, endRun, turnsByModel };
}

const roles = {
  planner: { models: ["a/plans"] },
  implementer: { models: ["a/builds", "b/spare"] },
  reviewer: { models: ["a/plans"] },
};

it("moves a run from those that need a user to those that run, and then to the finished", async () => {
  const { hub, overview } = await startLists();
  await hub.create();
  await hub.says("planner", "[TEAM_BLOCKER] Which colour?");
  expect(await overview()).toMatchObject({
    needingUser: [{ need: expect.stringContaining("Which colour?") }],
    running: [],
  });

  await hub.user("team_intervene", { action: "unblock", targetAlias: "planner", note: "Red." });
  expect(await overview()).toMatchObject({
    needingUser: [],
    running: [{ runId: "run-1" }],
    finished: { total: 0 },
  });

  for (const [alias, text] of Object.entries({ planner: PLAN, implementer: DONE, reviewer: ACCEPT }))
    await hub.says(alias, text);
  expect(await overview()).toMatchObject({
    running: [],
    finished: { total: 1, runs: [{ outcome: "applied" }] },
  });
});

it("says what became of a finished run's change: committed, undone, or proposed by a later run", async () => {
  const { hub, overview } = await startLists();
  await hub.create({ land: "commit" });
  for (const [alias, text] of Object.entries({ planner: PLAN, implementer: DONE, reviewer: ACCEPT }))
    await hub.says(alias, text);
  const label = async () => summaryLabel((await overview({ search: "run-1" })).finished.runs[0]).words;
  expect(await label()).toBe("committed");

  await hub.create({}, { runId: "run-2", landing: { parentRunId: "run-1", undo: true } });
  expect(await label()).toBe("undone");

  const base = { remote: "origin", branch: "main" };
  const pullRequest = { url: "https://forge.invalid/shop/pulls/7", number: 7 };
  const pushed = { remote: "origin", branch: "team/fix", commit: "c1", base, pullRequest };
  hub.results["workspace.land"] = { status: "on_branch", branch: "team/fix", command: "git switch", pushed };
  await hub.create({}, { runId: "run-3", landing: { parentRunId: "run-1", as: "pr" } });
  expect(await label()).toBe("pull request");
});

it("keeps a run's question in view when OpenCode closes, and calls the user for no queued run", async () => {
  const { hub, overview } = await startLists();
  await hub.create();
  await hub.says("planner", "[TEAM_BLOCKER] Which colour?");
  await hub.create({}, { runId: "run-2", managerSessionID: "ses_2" });
  await hub.create({}, { runId: "run-3", managerSessionID: "ses_3", queue: true });
  await hub.relay.hosts.release("host");

  const { needingUser, queued } = await overview();
  expect(Object.fromEntries(needingUser.map(({ runId, need }) => [runId, need]))).toEqual({
    "run-1": expect.stringContaining("Which colour?"),
    "run-2": expect.stringContaining("has closed"),
  });
  expect(queued).toMatchObject([{ runId: "run-3", position: 1, isAway: true }]);
});

it("lists finished runs without restoring one", async () => {
  const { hub, overview, endRun } = await startLists();
  await endRun("run-a", "First");
  const actor = vi.spyOn(hub.relay.engine, "actor");
  const transact = vi.spyOn(hub.relay.engine, "transact");

  expect((await overview()).finished.runs).toMatchObject([{ task: "First", outcome: "canceled" }]);
  expect([actor.mock.calls, transact.mock.calls]).toEqual([[], []]);
});

it.each([
  ["ÜBERSICHT", ["a"]],
  ["u\u0308bersicht fix", ["a"]],
  ["100%", ["b"]],
  ["%", ["b"]],
  ["x_y", ["b"]],
  ["the very end", ["c"]],
  ["run-c", ["c"]],
  ["fix 100", []],
  ["  ", ["a", "b", "c"]],
])("finds by %j the same runs, whether open or finished", async (search, found) => {
  const { hub, overview } = await startLists();
  const tasks = {
    a: "Fix the Übersicht",
    b: "Cover 100% of x_y",
    c: `Rename xzy. ${"More. ".repeat(200)}The very\nend.`,
  };
  const idsOf = (runs) => runs.map(({ runId }) => runId.slice(4)).sort();
  for (const [id, task] of Object.entries(tasks))
    await hub.create({}, { runId: `run-${id}`, task, managerSessionID: `ses_${id}` });
  expect(idsOf((await overview({ search })).running)).toEqual(found);

  for (const id of Object.keys(tasks))
    await hub.user("team_intervene", { runId: `run-${id}`, action: "cancel" });
  expect(idsOf((await overview({ search })).finished.runs)).toEqual(found);
});

it("counts each turn once, for the model that took it, while the run goes on and after it", async () => {
  const { hub, turnsByModel } = await startLists();
  await hub.create({ roles });
  await hub.says("planner", PLAN);
  await hub.ends("implementer", {
    kind: "failed",
    failure: { kind: "quota_limited", confidence: "high", details: "" },
  });
  await hub.says("implementer", DONE);
  expect(await turnsByModel()).toEqual([
    ["a/builds", 1],
    ["a/plans", 1],
    ["b/spare", 1],
  ]);

  await hub.says("reviewer", ACCEPT);
  await hub.user("team_cleanup", { runId: "run-1" });
  expect(await turnsByModel()).toEqual([
    ["a/builds", 1],
    ["a/plans", 2],
    ["b/spare", 1],
  ]);
  expect(await turnsByModel({ project: "/another" })).toEqual([]);
});

it("puts a turn on its own day, and forgets the days before the last fourteen", async () => {
  const { hub, overview } = await startLists();
  let now = new Date(2026, 2, 20, 23, 59).getTime();
  vi.spyOn(hub.clock, "now").mockImplementation(() => now);
  await hub.create();
  await hub.says("planner", PLAN);
  now += 2 * 60_000;
  await hub.says("implementer", DONE);
  await hub.user("team_intervene", { action: "cancel" });
  const daysSpent = async () => [...new Set((await overview()).spending.map(({ day }) => day))].sort();
  expect(await daysSpent()).toEqual(["2026-03-20", "2026-03-21"]);

  now += 13 * DAY_MS;
  expect(await daysSpent()).toEqual(["2026-03-21"]);
});

it("lists the runs that ended under an earlier version, and passes over a damaged one", async () => {
  const { hub, endRun } = await startLists();
  await hub.create();
  await hub.says("planner", PLAN);
  await hub.user("team_intervene", { action: "cancel" });
  for (let index = 0; index < 27; index++) await endRun(`run-old-${index}`, "Old");
  await hub.db.finishedRun.deleteMany();
  await hub.db.dailySpending.deleteMany();
  await hub.damage("run-old-3");
  const lists = new RunLists(hub.relay);
  const overview = () => lists.overview({ offset: 0, limit: 1 });

  expect((await overview()).finished.isIncomplete).toBe(true);
  await eventually(async () => !(await overview()).finished.isIncomplete);
  expect(await overview()).toMatchObject({ finished: { total: 27 }, spending: [{ cost: TURN }] });
});
