import { realpathSync } from "node:fs";
import { tmpdir } from "node:os";
import { expect, it } from "vitest";
import { stayWithRuns } from "../../../src/cli/runs/staying.ts";
import { readEvents } from "../../../src/client/hub/http.ts";
import { BACKGROUND_TICKET } from "../../../src/contract/host-events.ts";
import { startHub } from "../../a2a/hub.ts";
import { DONE, PERMISSION } from "../../machines/samples.ts";
import { eventually } from "../../rig/eventually.ts";
import { clientOf } from "./client.ts";

const project = realpathSync.native(tmpdir());
const implementer = ({ role }) => role === "implementer";

/** The implementer's turns are the test's to play. With `isOpen: false`, the project has no OpenCode. */
async function connect({ isOpen = true, cwd = project, ...behaviour } = {}) {
  const hub = await startHub({ project: isOpen ? project : null });
  const hosts = isOpen ? [Object.assign(hub.host, { holds: implementer }, behaviour)] : [];
  const streams = new Set();
  async function follow(path, signal, onEvent) {
    streams.add(signal);
    await readEvents(hub, path, signal, onEvent).catch(() => {});
    streams.delete(signal);
  }
  async function withBackgroundHost(path, use) {
    const ticket = `${BACKGROUND_TICKET}${hosts.length + 1}`;
    hosts.push(Object.assign(await hub.openProject(path, ticket), { holds: implementer }, behaviour));
    return use(ticket);
  }
  const { use } = await clientOf(hub.relay, { cwd, follow, withBackgroundHost });
  async function start(choices = {}) {
    const { runId } = await use("relay-team-start", { task: "Fix the sum", ...choices });
    return {
      runId,
      wait: (input, options) => use("relay-team-wait", { runId, ...input }, options),
      intervene: (action, details) => use("relay-team-intervene", { runId, action, ...details }),
    };
  }
  async function turn() {
    const next = await hosts.at(-1).nextTurn();
    await next.start();
    return next;
  }
  const stay = (number) =>
    stayWithRuns({ call: hub.user, follow }, `${BACKGROUND_TICKET}${number}`, new AbortController().signal);
  return { hub, hosts, streams, use, start, turn, stay };
}

it("starts a run in the OpenCode that is open, tells its progress, and returns its report", async () => {
  const { hosts, start, turn } = await connect();
  const run = await start({ land: "patch", model: "acme/small", budget: { usd: "2", time: "20m" } });
  expect(hosts).toHaveLength(1);
  expect(hosts[0].effects[0].input).toMatchObject({
    origin: "mcp",
    patchOnly: true,
    model: "acme/small",
    budget: { usd: 2, time: 1_200_000 },
  });

  const told = [];
  const waiting = run.wait({}, { onprogress: (each) => told.push(each) });
  await (await turn()).finish('[TEAM_PROGRESS] {"phase": "testing", "progress": 60}');
  await eventually(() => told.at(-1)?.message.includes("implementer: testing, 60%"));
  await (await turn()).finish(DONE);
  expect(await waiting).toMatchObject({ status: "completed", report: expect.stringContaining("Verdict") });
  expect(told.map(({ progress }) => progress)).toEqual(told.map((_, index) => index + 1));
});

it("ends a wait when the time is up or the client cancels it, and the run goes on", async () => {
  const { start, turn, streams } = await connect();
  const run = await start();
  await turn();
  const canceling = new AbortController();
  const canceled = run.wait({ timeoutSeconds: 3600 }, { signal: canceling.signal });
  await eventually(() => streams.size === 1);
  canceling.abort();
  await expect(canceled).rejects.toThrow("aborted");
  await eventually(() => streams.size === 0);
  expect(await run.wait({ timeoutSeconds: 0 })).toMatchObject({
    status: "in_progress",
    nextStep: "The run goes on. Call relay-team-wait again.",
  });
  await expect(run.wait({ timeoutSeconds: 3601 })).rejects.toThrow("at most 3600");
});

it("hands a blocker to the caller, takes its answer, and lets it cancel", async () => {
  const { start, turn } = await connect();
  const run = await start();
  await (await turn()).finish("[TEAM_BLOCKER] May I change the test?");
  expect((await run.wait()).attentionItems[0].reason).toContain("May I change the test?");
  await run.intervene("unblock", { note: "No." });
  expect((await turn()).content.notes).toEqual([{ from: "agent", text: "No." }]);
  await run.intervene("cancel");
  expect(await run.wait()).toMatchObject({ outcome: "canceled" });
});

it.each([
  ["approve", { runSettings: { approvePlan: true } }],
  ["approve", { runFields: { unapproved: ["npm test"] } }],
  ["approve", { runSettings: { land: "pr" } }],
  ["waive", { runFields: { unapproved: ["npm test"] } }],
  ["extend", { runSettings: { budget: { time: 1 } } }],
])("leaves it to the user to %s a run with %j", async (action, behaviour) => {
  const { hub, start } = await connect(behaviour);
  const { runId, wait, intervene } = await start();
  expect((await wait()).nextStep).toContain("Only the user may");
  await expect(intervene(action)).rejects.toThrow(`NEEDS_PERSON: Only a user may ${action}`);
  await hub.user("team_intervene", { runId, action });
});

it("amends a run, and follows it up in its project", async () => {
  const { hosts, start, turn } = await connect();
  const run = await start();
  await turn();
  await run.intervene("amend", { note: "No changeset." });
  const again = await turn();
  expect(JSON.stringify(again.content)).toContain("No changeset.");
  await again.finish(DONE);
  await run.wait();

  await start({ task: "Also handle zero.", follows: run.runId });
  expect(hosts[0].effects.findLast(({ type }) => type === "run.launch").input.follows).toBe(run.runId);
  await expect(start({ follows: "run-none" })).rejects.toThrow("There is no run run-none");
});

it("undoes a run that it started, and lands it again", async () => {
  const { use, start, turn } = await connect();
  const { runId, wait } = await start();
  await (await turn()).finish(DONE);
  await wait();
  const outcomeAfter = async (tool) => {
    await wait({ runId: (await use(tool, { runId })).runId });
    return (await wait()).outcome;
  };
  expect([await outcomeAfter("relay-team-undo"), await outcomeAfter("relay-team-land")]).toEqual([
    "undone",
    "applied",
  ]);
});

it("may not undo a run of the user's", async () => {
  const { hub, use, turn } = await connect();
  const { hostId } = await hub.user("host_find", { project });
  const { runId } = await hub.user("run_launch", { hostId, task: "Fix the sum" });
  await (await turn()).finish(DONE);
  await use("relay-team-wait", { runId });
  await expect(use("relay-team-undo", { runId })).rejects.toThrow(`NEEDS_PERSON: You did not start ${runId}`);
});

it("cannot end the user's pause, or clean up by force", async () => {
  const { hub, start, turn } = await connect();
  const { runId, intervene } = await start();
  await turn();
  await hub.user("team_intervene", { runId, action: "pause" });
  await expect(intervene("resume")).rejects.toThrow("NEEDS_PERSON");
  await expect(hub.relay.call("team_cleanup", { runId, force: true }, { as: "agent" })).rejects.toThrow(
    "may not call",
  );
});

it("starts an OpenCode where none is open, and another when that has closed", async () => {
  const { hosts, start, turn, stay } = await connect({ isOpen: false });
  const run = await start();
  await turn();
  await hosts[0].close();
  expect((await run.wait()).nextStep).toContain("resume starts another");
  await run.intervene("resume");
  const staying = stay(2).then(() => run.wait({ timeoutSeconds: 0 }));
  await (await turn()).finish("[TEAM_BLOCKER] Which sum?");
  expect((await run.wait()).status).toBe("blocked");
  await run.intervene("unblock", { note: "In sum.js." });
  await (await turn()).finish(DONE);
  expect(await staying).toMatchObject({ outcome: "applied" });
  expect(hosts).toHaveLength(2);
});

it("works a queue off in one OpenCode, which stays until the last run is over", async () => {
  const { hosts, start, turn, stay } = await connect({ isOpen: false });
  await start({ queue: true });
  const staying = stay(1);
  const second = await start({ queue: true });
  expect([hosts.length, (await second.wait({ timeoutSeconds: 0 })).status]).toEqual([1, "queued"]);
  const last = staying.then(() => second.wait({ timeoutSeconds: 0 }));
  await (await turn()).finish(DONE);
  await (await turn()).finish(DONE);
  expect((await last).outcome).toBe("applied");
});

it("lets go of a run that waits for a permission, which nobody could grant in the background", async () => {
  const { start, turn, stay } = await connect({ isOpen: false });
  const run = await start();
  const staying = stay(1);
  await (await turn()).progress(PERMISSION);
  await staying;
  expect((await run.wait()).nextStep).toContain(`team-relay resume ${run.runId}`);
});

it.each([
  [{ task: " " }, "task is required"],
  [{ project: "no-such-folder" }, "no-such-folder does not exist"],
  [{ budget: { dollars: 2 } }, "budget must be an object with keys among usd"],
  [{ budget: { usd: 0 } }, "budget.usd must be a number above 0"],
  [{ land: "merge" }, "land must be one of"],
  [{}, "is no project", "/"],
])("refuses %j before it starts an OpenCode", async (choices, cause, cwd = project) => {
  const { hosts, start } = await connect({ isOpen: false, cwd });
  await expect(start(choices)).rejects.toThrow(cause);
  expect(hosts).toEqual([]);
});
