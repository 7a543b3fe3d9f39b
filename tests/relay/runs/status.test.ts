import { expect, test } from "vitest";
import { newRunId } from "../../../src/contract/runs.ts";
import { RunStatus } from "../../../src/contract/status.ts";
import { describeRun } from "../../../src/plugin/commands/descriptions.ts";
import { presentStatus } from "../../../src/plugin/tools/status.ts";
import { audited } from "../../dashboard/workflows.ts";
import { ACCEPT, DONE, failure, HOUR, PLAN, REJECT } from "../../machines/samples.ts";
import { expectRefusal, startHub, startImplementing } from "./team.ts";

test("a healthy three-worker run fits into 2 KB, with long notes and ids of their real length", async () => {
  const hub = await startHub();
  await hub.create({ models: ["anthropic/claude-sonnet-4-5"], checks: ["npm test", "npm run lint"] });
  for (const alias of ["planner", "implementer"])
    await hub.says(alias, `[TEAM_DONE] ${"A long account. ".repeat(200)}`);
  const status = RunStatus.parse(await hub.manager("team_status"));
  expect(status).toMatchObject({ status: "in_progress", state: { done: "reviewing" }, attentionItems: [] });
  expect(status.workers.map(({ state, health }) => `${state} ${health}`)).toEqual([
    "done ok",
    "done ok",
    "progress ok",
  ]);

  const bytesOf = (shown) =>
    Buffer.byteLength(
      JSON.stringify(shown, (_, value) => (Array.isArray(value) && value.length === 0 ? undefined : value))
        .replace(/ses_\w+/g, "ses_".padEnd(30, "x"))
        .replaceAll("run-1", newRunId()),
    );
  expect(bytesOf(status)).toBeLessThan(2048);
  expect(bytesOf(presentStatus(status))).toBeLessThan(1800);
});

test("a worker's reported phase, progress and evidence stand until it reports others, and are in the summary", async () => {
  const hub = await startImplementing();
  const implementer = async () => (await hub.manager("team_status")).workers[1];
  await hub.says("implementer", '[TEAM_PROGRESS] {"phase": "coding", "progress": 30, "evidence": ["a.ts"]}');
  await hub.says("implementer", '[TEAM_PROGRESS] {"progress": "60%"}');
  expect(await implementer()).toMatchObject({ phase: "coding", progress: 60, evidence: ["a.ts"] });
  expect((await hub.manager("team_status")).summary).toBe(
    "Stage implementing. 0 of 1 steps are done. implementer: coding, 60%.",
  );

  await hub.says("implementer", '[TEAM_DONE] {"evidence": ["npm test passes"]}');
  const { phase, progress, evidence } = await implementer();
  expect([phase, progress, evidence]).toEqual([undefined, undefined, ["npm test passes"]]);
  await hub.says("reviewer", REJECT);
  expect((await implementer()).evidence).toBeUndefined();
});

test("the stages are those of the run's workflow, and one that sent the work back is not done", async () => {
  const hub = await startHub();
  const models = { models: ["acme/big"] };
  await hub.create(
    { roles: { implementer: models, reviewer: models, security: models } },
    { workflow: audited },
  );
  const stages = async () =>
    (await hub.user("team_status")).stages.map(({ name, state }) => `${name} ${state}`);
  await hub.says("implementer", DONE);
  expect(await stages()).toEqual([
    "building done",
    "testing done",
    "auditing current",
    "signing_off waiting",
    "landing waiting",
  ]);

  await hub.says("security", REJECT);
  await hub.says("reviewer", ACCEPT);
  expect((await stages()).slice(0, 3)).toEqual(["building current", "testing waiting", "auditing waiting"]);
});

test("a change that was not applied is the first thing that a model and the chat are told", async () => {
  const hub = await startImplementing();
  hub.results["workspace.land"] = {
    status: "collided",
    branch: "team/fix",
    command: "git take",
    files: ["sum.js"],
  };
  await hub.says("implementer", DONE);
  await hub.says("reviewer", ACCEPT);
  const status = await hub.manager("team_status");
  expect(status.stages.at(-1)).toMatchObject({ name: "landing", state: "current" });
  expect(JSON.stringify(presentStatus(status))).toMatch(/^{"outcome":"not_applied","nextStep":"Not applied/);
  expect(describeRun(status)).toMatch(/^run-1 is not applied/);
  expect(describeRun(status)).not.toMatch(/completed|accept/);
});

test("a usage limit shows which worker, which model and when it resets", async () => {
  const hub = await startImplementing();
  await hub.ends("implementer", {
    kind: "failed",
    failure: failure("quota_limited", hub.clock.now() + 4 * HOUR),
  });
  const { status, workers, nextStep, recentEvents } = await hub.manager("team_status");
  expect(status).toBe("blocked");
  expect(workers[1]).toMatchObject({ health: "failed", failure: { failureKind: "provider_quota_limited" } });
  expect(nextStep).toMatch(/implementer.*acme\/big.*04:00 UTC/);
  expect(recentEvents.at(-1)).toMatchObject({ type: "agent.failed", alias: "implementer" });
});

test("the detail lists what a user could do, each intervention with the one that it reaches", async () => {
  const hub = await startImplementing();
  const { possibleActions } = (await hub.user("team_status", { detail: true })).detail;
  const actionsFor = (alias) =>
    possibleActions.filter(({ targetAlias }) => targetAlias === alias).map(({ action }) => action);
  expect(actionsFor(undefined)).toEqual(["pause", "cancel", "amend"]);
  expect(actionsFor("implementer")).toEqual(["retry", "reassign", "unblock", "nudge", "pause", "cancel"]);
  expect(actionsFor("reviewer")).toEqual(["nudge", "pause", "cancel"]);
});

test("a finished run keeps its report, and leaves nothing in the outbox", async () => {
  const hub = await startImplementing();
  await hub.says("implementer", DONE);
  await hub.says("reviewer", ACCEPT);
  expect((await hub.user("run_list", { detail: true })).runs).toMatchObject([
    {
      status: "completed",
      detail: { possibleActions: [], windingDown: false, report: expect.stringContaining("accepted") },
    },
  ]);
  expect([await hub.db.effect.count(), await hub.db.timer.count()]).toEqual([0, 0]);
});

test("a model sees only the runs that it is part of", async () => {
  const hub = await startImplementing();
  await expectRefusal(
    hub.model("ses_stranger")("team_status", { runId: "run-1" }),
    "NOT_FOUND",
    "/team <task>",
  );
  await expectRefusal(hub.manager("team_status", { runId: "run-9" }), "NOT_FOUND", "latest are run-1");
});

test("a check that sent the work back stays in the status, with its output, during the rework", async () => {
  const hub = await startImplementing({ checks: ["npm test"] });
  const failed = { command: "npm test", status: "failed", exitCode: 1, durationMs: 5, output: "2 !== 9" };
  const changes = { files: [], fileCount: 0, affectChecks: [], patchFile: "changes.patch" };
  hub.results["checks.run"] = { tree: "t1", checks: [failed], changes };
  await hub.says("implementer", DONE);
  expect(await hub.user("team_status", { detail: true })).toMatchObject({ round: 1, checks: [failed] });
});

test("while the disk is full, the status says so in place of a wait", async () => {
  const hub = await startImplementing();
  const limitPages = (count) => hub.db.$queryRawUnsafe(`PRAGMA max_page_count = ${count}`);
  const nudge = () => hub.user("team_intervene", { action: "nudge", note: "Mind this. ".repeat(5000) });

  await limitPages(1);
  await expectRefusal(nudge(), "STORAGE_FAILED", "disk is full");
  expect(RunStatus.parse(await hub.user("team_status"))).toMatchObject({
    attentionItems: [{ kind: "storage", severity: "critical" }],
    nextStep: expect.stringMatching(/disk is full.*Free some disk space/),
  });

  await limitPages(1_000_000);
  await nudge();
  expect((await hub.user("team_status")).attentionItems).toEqual([]);
});

test("the hub's answer to a turn's usage says whether it may go on, and each costs the journal little", async () => {
  const hub = await startHub();
  await hub.create({ budget: { requests: 50 } });
  await hub.says("planner", PLAN);
  await hub.says("implementer", `[TEAM_PROGRESS] ${"A long account. ".repeat(200)}`);
  const { key } = await hub.db.effect.findFirst({ where: { data: { contains: "go_on" } } });
  const spend = (requests) =>
    hub.report({
      type: "turn.news",
      key,
      news: { kind: "usage", usage: { cost: 0, tokens: requests, requests } },
    });
  const journalBytes = async () =>
    (await hub.db.journalEntry.findMany())
      .map(({ data, patch, snapshot }) => data + patch + snapshot)
      .join("").length;

  const before = await journalBytes();
  for (let requests = 1; requests < 50; requests++) expect(await spend(requests)).toEqual({ halted: [] });

  expect((await hub.user("team_status")).usage.requests).toBe(49);
  expect(((await journalBytes()) - before) / 49).toBeLessThan(1500);
  expect(await spend(50)).toEqual({ halted: [key] });
});
