import { expect, test } from "vitest";
import { limits } from "../../../src/contract/limits.ts";
import { executeCommand } from "../../../src/plugin/commands/execute.ts";
import { ACCEPT, BLOCKER, DONE, failure, HOUR, MINUTE, PLAN, runRequest } from "../../machines/samples.ts";
import { expectRefusal, startHub } from "./team.ts";

/** A hub with the queued runs run-1, run-2 and so on, one for each of these settings. */
async function startQueue(settings, request = {}) {
  const hub = await startHub();
  const add = (number, own = {}, more = {}) =>
    hub.create(own, { runId: `run-${number}`, task: `Task ${number}`, queue: true, ...request, ...more });
  for (const [index, own] of settings.entries()) await add(index + 1, own);
  const list = () => hub.user("queue_list", { project: "/project" });
  return Object.assign(hub, {
    add,
    list,
    status: (number) => hub.user("team_status", { runId: `run-${number}`, detail: true }),
    intervene: (number, action, more) =>
      hub.user("team_intervene", { runId: `run-${number}`, action, ...more }),
    standings: async () => (await list()).entries.map(({ runId, standing }) => `${runId} ${standing}`),
    summaries: () => hub.chat.filter(({ content }) => content.text?.startsWith("The queue")),
    async finish(number) {
      for (const [alias, text] of Object.entries({ planner: PLAN, implementer: DONE, reviewer: ACCEPT }))
        await hub.says(alias, text, `run-${number}`);
    },
    /** The project's OpenCode closes, and another opens after that time. */
    async reopenAfter(ms, identity = {}) {
      await hub.relay.hosts.release("host");
      await hub.wait(ms);
      await hub.connect({ id: "next", ...identity });
    },
  });
}

const opened = (hub) =>
  hub.effects.filter(({ type }) => type === "workspace.open").map(({ input }) => input.runId);

test("a queued run takes its snapshot and starts its clock only when the one before has landed", async () => {
  const hub = await startQueue([{}, { budget: { time: MINUTE } }, {}]);
  expect(await hub.status(3)).toMatchObject({
    status: "queued",
    queue: { position: 2, waitsFor: "It waits for run-1." },
    nextStep: "Wait. It is number 2 in the queue. It waits for run-1.",
  });
  await hub.wait(HOUR);
  expect(opened(hub)).toEqual(["run-1"]);

  await hub.finish(1);

  expect(opened(hub)).toEqual(["run-1", "run-2"]);
  expect(await hub.status(2)).toMatchObject({
    status: "in_progress",
    queue: undefined,
    detail: { startedAt: new Date(hub.clock.now()).toISOString() },
  });
  expect((await hub.status(3)).queue.position).toBe(1);
});

test("it waits for a run that was not queued, and not for one of another project", async () => {
  const hub = await startQueue([]);
  await hub.create({}, { runId: "run-1" });
  await hub.create({}, { runId: "run-9", project: "/other", root: "/other" });
  expect(await hub.add(2)).toMatchObject({ status: "queued", queue: { waitsFor: "It waits for run-1." } });
  expect((await hub.list()).isMoving).toBe(true);
  await hub.intervene(1, "cancel");
  expect(await hub.standings()).toEqual(["run-2 working"]);
});

test("it is checked as the project is at its turn", async () => {
  const hub = await startQueue([{}, {}]);
  hub.results["settings.read"] = { ...runRequest().settings, checks: ["make test"], unapproved: [] };
  await hub.finish(1);
  expect((await hub.status(2)).checks).toMatchObject([{ command: "make test" }]);
});

test("a fault before the snapshot ends no queued run", async () => {
  const hub = await startQueue([{}, {}, {}]);
  hub.results["settings.read"] = new Error("The settings file is broken.");
  await hub.finish(1);
  expect(await hub.standings()).toEqual(["run-2 needs_user", "run-3 needs_user"]);
  delete hub.results["settings.read"];
  await hub.intervene(2, "retry");
  expect(opened(hub)).toEqual(["run-1", "run-2"]);
});

test("three runs for branches go side by side, and one for the user's files goes alone, in its order", async () => {
  const branch = { land: "branch" };
  const hub = await startQueue([branch, branch, branch, branch, {}, branch]);
  expect(opened(hub)).toEqual(["run-1", "run-2", "run-3"]);
  await hub.intervene(2, "cancel");
  await hub.intervene(1, "cancel");
  await hub.intervene(3, "cancel");
  expect(await hub.standings()).toEqual(["run-4 working", "run-5 waiting", "run-6 waiting"]);
  await hub.intervene(4, "cancel");
  expect(await hub.standings()).toEqual(["run-5 working", "run-6 waiting"]);
});

test("two follow-ups of one pull request do not go side by side", async () => {
  const pr = { land: "pr" };
  const hub = await startQueue([pr]);
  for (const number of [2, 3]) await hub.add(number, pr, { follows: "run-1" });
  hub.results["workspace.land"] = { status: "on_branch", branch: "team/one", command: "git merge team/one" };
  await hub.finish(1);
  expect(await hub.standings()).toEqual(["run-2 working", "run-3 waiting"]);
});

test("a run that needs the user is passed over with its work kept, and one summary ends the queue", async () => {
  const hub = await startQueue([{ approvePlan: true }, {}, {}, {}], { origin: "tool" });
  await hub.says("planner", PLAN);
  await hub.finish(2);
  hub.results["workspace.land"] = { status: "collided", command: "git merge", files: ["sum.js"] };
  await hub.finish(3);
  expect(hub.summaries()).toEqual([]);
  hub.results["workspace.land"] = {
    status: "on_branch",
    branch: "team/four",
    command: "git merge team/four",
  };
  await hub.finish(4);

  expect(hub.summaries().map(({ content }) => content.text)).toMatchInlineSnapshot(`
    [
      "The queue is not done: 4 tasks (landed: 2, needs you: 2). In all: $0.12, 234,560 tokens.

    Landed:
    - run-2 ($0.0370): Task 2
      The change is in your working tree, uncommitted.
    - run-4 ($0.0370): Task 4
      The change is on the branch team/four. To take it: git merge team/four

    Needs you:
    - run-1 ($0.0123): Task 1
      The plan awaits your approval. Fix the sum. See \`team-relay status run-1\`.
    - run-3 ($0.0370): Task 3
      It passed, but was not applied. \`team-relay land run-3\` lands it.",
    ]
  `);
  expect(hub.chat.filter(({ wakes }) => wakes)).toEqual([]);
  expect((await hub.list()).isMoving).toBe(false);

  await hub.intervene(1, "approve");
  await hub.says("implementer", DONE);
  await hub.says("reviewer", ACCEPT);
  expect((await hub.status(1)).status).toBe("completed");
  expect(hub.summaries()).toHaveLength(1);
});

test("a run that needs the user holds only those that follow it up, which then start from its work", async () => {
  const hub = await startQueue([{ approvePlan: true, land: "branch" }]);
  await hub.add(2, {}, { follows: "run-1", queue: undefined });
  await hub.add(3, {}, { follows: "run-2" });
  await hub.add(4);
  await hub.user("queue_move", { runId: "run-3", position: 1 });
  expect((await hub.status(3)).queue).toMatchObject({ isHeld: false });
  await hub.says("planner", PLAN);
  await hub.finish(4);
  expect(await hub.standings()).toEqual(["run-1 needs_user", "run-3 waiting", "run-2 waiting"]);
  expect((await hub.status(3)).queue).toMatchObject({
    isHeld: true,
    waitsFor: expect.stringContaining("run-2"),
  });
  expect(hub.summaries()).toHaveLength(1);

  hub.results["workspace.land"] = { status: "on_branch", branch: "team/one", command: "git merge team/one" };
  await hub.intervene(1, "approve");
  await hub.says("implementer", DONE);
  await hub.says("reviewer", ACCEPT);

  expect(await hub.standings()).toEqual(["run-2 working", "run-3 waiting"]);
  expect(hub.effects.findLast(({ type }) => type === "workspace.open").input.parent).toBeDefined();
  expect(hub.turnOf("planner", "run-2").letter.content.brief.earlier).toMatchObject({ outcome: "on_branch" });
});

test("the follow-up of a run that is canceled meanwhile waits for the user's word", async () => {
  const hub = await startQueue([]);
  await hub.create({}, { runId: "run-1" });
  await hub.add(2, {}, { follows: "run-1", queue: undefined });
  await hub.intervene(1, "cancel");
  expect(await hub.status(2)).toMatchObject({
    status: "paused",
    nextStep: expect.stringContaining("was canceled"),
  });
  await hub.intervene(2, "resume");
  await hub.finish(2);
  expect(await hub.status(2)).toMatchObject({ status: "completed", follows: "run-1" });
  expect(hub.summaries()).toEqual([]);
});

test("the queue gives the manager a moment to answer a worker, and then goes on", async () => {
  const hub = await startQueue([{}, {}]);
  await hub.says("planner", BLOCKER);
  expect(await hub.standings()).toEqual(["run-1 working", "run-2 waiting"]);
  await hub.wait(MINUTE);
  expect(await hub.standings()).toEqual(["run-1 needs_user", "run-2 working"]);
});

test("a usage limit is waited out by one run, and costs the others nothing", async () => {
  const hub = await startQueue([{}, {}]);
  await hub.ends("planner", { kind: "failed", failure: failure("quota_limited", hub.clock.now() + HOUR) });
  await hub.wait(HOUR - MINUTE);
  expect(opened(hub)).toEqual(["run-1"]);
  expect(await hub.list()).toMatchObject({ isMoving: true });
  await hub.wait(2 * MINUTE);
  await hub.finish(1);
  expect(await hub.standings()).toEqual(["run-2 working"]);
});

test.each([
  ["an empty balance", "billing", {}],
  ["a bad key", "auth", {}],
  ["a usage limit that is not waited for", "quota_limited", { onQuota: "ask" }],
  ["a usage limit beside a free place", "quota_limited", { land: "branch" }],
])("%s holds the tasks that need the same provider", async (_, kind, settings) => {
  const hub = await startQueue([settings]);
  await hub.ends("planner", { kind: "failed", failure: failure(kind) });
  expect((await hub.add(2, settings)).queue.waitsFor).toContain("acme does not serve");
  await hub.intervene(2, "cancel");
  await hub.add(3, { ...settings, models: ["other/small"] });
  expect(opened(hub)).toEqual(["run-1", "run-3"]);
});

test("runs that edit the user's files directly can be queued, and none starts on another's half-done work", async () => {
  const inPlace = { isolation: "none", approvePlan: true };
  const hub = await startQueue([inPlace, inPlace]);
  await hub.says("planner", PLAN);
  expect((await hub.status(2)).queue.waitsFor).toContain("edits your files directly");
  await hub.add(3, inPlace, { project: "/project/web" });
  await hub.intervene(1, "cancel");
  expect(opened(hub)).toEqual(["run-1", "run-2"]);
  await hub.intervene(2, "cancel");
  expect(opened(hub)).toEqual(["run-1", "run-2", "run-3"]);
});

test("commands are approved when a task is added, and until then it is passed over", async () => {
  const hub = await startQueue([{}]);
  expect(await hub.add(2, {}, { unapproved: ["npm test"] })).toMatchObject({ status: "blocked" });
  await hub.add(3);
  await hub.finish(1);
  await hub.intervene(2, "approve");
  expect(await hub.standings()).toEqual(["run-3 working", "run-2 waiting"]);
});

test("pausing the run at work holds the queue, and pausing a waiting one holds only that", async () => {
  const hub = await startQueue([{}, {}, {}]);
  await hub.intervene(1, "pause");
  await hub.intervene(2, "pause");
  expect(await hub.list()).toMatchObject({ isMoving: false });
  await hub.intervene(1, "cancel");
  await hub.intervene(2, "resume");
  expect(await hub.standings()).toEqual(["run-3 working", "run-2 waiting"]);
});

test("after a short absence of OpenCode the queue goes on by itself", async () => {
  const hub = await startQueue([{}, {}]);
  await hub.reopenAfter(MINUTE);
  expect(await hub.standings()).toEqual(["run-1 working", "run-2 waiting"]);
});

test.each([false, true])(
  "after a long absence one resume is enough (nothing had begun: %s)",
  async (unhosted) => {
    const hub = await startQueue([{ land: "branch" }, {}, {}], { unhosted });
    await hub.reopenAfter(2 * HOUR);
    expect(await hub.standings()).toEqual(["run-1 paused", "run-2 waiting", "run-3 waiting"]);
    expect(opened(hub)).toEqual(unhosted ? [] : ["run-1"]);
    await hub.intervene(1, "resume");
    await hub.intervene(1, "cancel");
    expect(await hub.standings()).toEqual(["run-2 working", "run-3 waiting"]);
  },
);

test("tasks that the command line left behind begin only in the OpenCode that asks for them", async () => {
  const hub = await startQueue([{}, {}], { unhosted: true, origin: "cli" });
  await hub.reopenAfter(MINUTE, { adopts: false, ticket: "mine" });
  expect(await hub.standings()).toEqual(["run-1 away", "run-2 away"]);
  expect((await hub.status(1)).attentionItems).toMatchObject([{ severity: "info" }]);
  await hub.user("queue_adopt", { ticket: "mine" });
  expect(await hub.standings()).toEqual(["run-1 working", "run-2 waiting"]);
});

test("a list that is sent again after a failure halfway queues each task once", async () => {
  const hub = await startQueue([]);
  const { relay } = hub;
  const caller = { as: "host", hostId: "adding" };
  let launches = 0;
  await relay.hosts.connect(
    { id: "adding", project: "/project", pid: 2, ticket: "mine" },
    async ({ key, input }) => {
      const { runId, task, queue, unhosted } = input;
      const fails = ++launches === 2;
      if (!fails) await relay.call("run_create", runRequest({}, { runId, task, queue, unhosted }), caller);
      const outcome = fails
        ? { type: "effect.failed", reason: "It broke." }
        : { type: "effect.done", effect: "run.launch", result: { runId, managerSessionID: "ses_manager" } };
      await relay.call("host_report", { first: launches, facts: [{ ...outcome, key }] }, caller);
    },
  );
  const add = () => hub.user("queue_add", { ticket: "mine", tasks: ["A", "B", "C"] }, { callId: "same" });

  await expect(add()).rejects.toThrow("It broke. The first 1 of the 3 tasks are queued");
  expect((await add()).added).toHaveLength(3);
  expect((await hub.list()).entries.map(({ task }) => task)).toEqual(["A", "B", "C"]);
});

test("only a waiting run can be moved or removed", async () => {
  const hub = await startQueue([{}, {}, {}, {}]);
  const move = async (runId, position) =>
    (await hub.user("queue_move", { runId, position })).entries.map((entry) => entry.runId.at(-1)).join("");
  expect(await move("run-4", 1)).toBe("1423");
  expect(await move("2", 99)).toBe("1432");
  await expectRefusal(move("run-2", 0), "INVALID_INPUT", "position");
  await expectRefusal(move("run-1", 2), "CONFLICT", "It has begun");
  await expectRefusal(hub.user("queue_remove", { runId: "run-1" }), "CONFLICT", "intervene run-1 cancel");
  await hub.user("queue_remove", { runId: "run-4" });
  await expectRefusal(move("run-4", 1), "CONFLICT", "It is over");
  await hub.finish(1);
  expect(opened(hub)).toEqual(["run-1", "run-3"]);
});

test("a command that names no run means the one at work, however many wait", async () => {
  const hub = await startQueue(Array(22).fill({}));
  const type = (name) =>
    executeCommand({ hub: hub.relay, project: "/project" }, { name, text: "", sessionID: "ses_manager" });
  expect(await type("relay-status")).toMatch(/^run-1 is in progress.*The queue has 22 tasks/s);
  expect(await type("team-queue")).toContain("- run-2 (number 1): Task 2\n  It waits for run-1.");
  expect(await type("team-stop")).toMatch(/^Stopped run-1, .* The queue goes on with run-2\./);
});

test("a model queues twenty tasks before the user must speak, and a queue has a limit", async () => {
  const hub = await startQueue(Array(20).fill({}), { origin: "tool" });
  await expectRefusal(hub.add(21), "FORBIDDEN", "20 runs since the user last spoke");
  expect((await hub.list()).summary).toMatch(/- run-6: Task 6\n.*\n- 14 more/);
  await hub.connect({ id: "adding", adopts: false, ticket: "mine" });
  const tasks = Array(limits.queuedTasks - 18).fill("More");
  await expectRefusal(hub.user("queue_add", { ticket: "mine", tasks }), "LIMIT_EXCEEDED", "This one has 19");
});
