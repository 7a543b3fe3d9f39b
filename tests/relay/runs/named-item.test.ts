import { afterAll, beforeAll, expect, it } from "vitest";
import { atWork, checkWith, outOfRounds } from "../../dashboard/scenes.ts";
import { openStage } from "../../dashboard/stage.ts";
import { DONE } from "../../machines/samples.ts";
import { eventually } from "../../rig/eventually.ts";

let stage: Awaited<ReturnType<typeof openStage>>;

beforeAll(async () => {
  stage = await openStage();
});
afterAll(() => stage.close());

const statusOf = ({ runId }) => stage.call("team_status", { runId, detail: true });
const itemOf = (run, kind: string) =>
  eventually(async () => (await statusOf(run)).attentionItems.find((item) => item.kind === kind));
const intervene = ({ runId }, action: string, details = {}) =>
  stage.call("team_intervene", { runId, action, ...details });
const stale = { code: "CONFLICT", message: expect.stringMatching(/nothing was done/i) };

it("refuses an answer to a question that was settled, even if the same words are asked again", async () => {
  const run = await atWork(stage);
  await run.work.say("[TEAM_BLOCKER] Go on?");
  const first = await itemOf(run, "blocker");
  await intervene(run, "unblock", { note: "Yes." });
  await run.say("implementer", "[TEAM_BLOCKER] Go on?");
  const second = await itemOf(run, "blocker");

  await expect(intervene(run, "unblock", { note: "Yes.", itemId: first.id })).rejects.toMatchObject(stale);

  await intervene(run, "pause");
  await intervene(run, "resume");
  expect(await intervene(run, "unblock", { note: "No.", itemId: second.id })).toMatchObject({
    targetAlias: "implementer",
  });
});

it("refuses the approval of a plan that was replaced, though they differ only past what is shown", async () => {
  const plan = (end: string) =>
    `[TEAM_DONE] ${JSON.stringify({ note: "One step.", steps: [{ id: "a", title: "A", instructions: `${"Paint. ".repeat(200)}${end}` }] })}`;
  const run = await stage.startRun("Ask me first", { approvePlan: true });
  await run.say("planner", plan("Red."));
  const { id: itemId } = await itemOf(run, "plan_approval");
  await intervene(run, "unblock", { note: "Blue.", itemId });
  await run.say("planner", plan("Burn it."));
  const now = await itemOf(run, "plan_approval");

  await expect(intervene(run, "approve", { itemId })).rejects.toMatchObject(stale);
  await intervene(run, "approve", { itemId: now.id });
});

it("refuses a waiver of failures that have given way to others, and an action that would answer something else", async () => {
  const run = await outOfRounds(stage);
  const { id: itemId } = await itemOf(run, "rounds_used");
  await expect(intervene(run, "approve", { itemId })).rejects.toMatchObject(stale);
  await intervene(run, "extend", { itemId });
  stage.checkReport.checks = [checkWith({ newFailures: [{ name: "pay > charges once", message: "" }] }, 1)];
  await run.say("implementer", DONE);
  await itemOf(run, "rounds_used");

  await expect(intervene(run, "waive", { itemId })).rejects.toMatchObject(stale);
  expect((await statusOf(run)).waived).toBeUndefined();
});

it("refuses a blank note, and never passes the relay's words off as the user's", async () => {
  const run = await atWork(stage);
  await run.work.say('[TEAM_BLOCKER] {"note": "Which?", "options": ["Red", "Blue"]}');
  expect((await itemOf(run, "blocker")).questions[0].options).toEqual([{ label: "Red" }, { label: "Blue" }]);

  for (const action of ["unblock", "nudge", "retry"])
    for (const note of ["   ", "\n\t", "\u00a0\u200b\ufeff"])
      await expect(intervene(run, action, { note })).rejects.toMatchObject({ code: "INVALID_INPUT" });
  await intervene(run, "unblock");

  expect((await run.turn("implementer")).letter.content.notes).toMatchObject([{ from: "relay" }]);
});

it("lets only a user allow a permission request, and only one that is open and shown whole", async () => {
  const run = await atWork(stage);
  const ask = async (requestId: string, what: string) => {
    await run.work.tell({ kind: "waiting", on: "permission", requestId, what });
    return { runId: run.runId, itemId: (await itemOf(run, "permission")).id, allow: true };
  };
  const replies = [];
  stage.answers["session.permit"] = (input) => replies.push(input) && {};
  const [first, cut] = [await ask("p1", "bash: ls"), await ask("p2", "bash: echo aaa…")];

  await expect(stage.call("permission_reply", first)).rejects.toMatchObject(stale);
  await expect(stage.call("permission_reply", cut)).rejects.toThrow("too long");
  await expect(
    stage.call("permission_reply", cut, { as: "model", sessionID: `ses_${run.runId}` }),
  ).rejects.toMatchObject({ code: "FORBIDDEN" });
  await stage.call("permission_reply", { ...cut, allow: false });

  expect(replies).toMatchObject([{ requestId: "p2", allow: false }]);
});
