import { describe, expect, it } from "vitest";
import { call, eventually, fixSum, gate, httpError, shell, useRig } from "../rig/index.ts";
import { callHub, done, handIn, obedient, plan, requestsOf, startTeam } from "../rig/team.ts";

const rig = useRig({ pluginOptions: { checks: ["node check.js"], isolation: "none" } });

const blocker = "[TEAM_BLOCKER] Should sum add or concatenate?\nI cannot tell from the task.";
const intervene = (action, details = {}) => call("relay_team_intervene", { action, ...details });
const isWoken = ({ text }) => text.includes("is blocked");

describe("an intervention", () => {
  it("unblock: the manager is woken with the blocker's full text, and its answer reaches the worker", async () => {
    rig.script({
      ...obedient,
      implementer: [blocker, fixSum, handIn],
      other: [intervene("unblock", { note: "It should add." }), "Answered."],
    });

    const status = await (await startTeam(rig, await rig.project())).ended();

    expect(requestsOf(rig, "other")[0].text).toContain(
      "> Should sum add or concatenate?\n> I cannot tell from the task.",
    );
    expect(requestsOf(rig, "implementer")[1].text).toContain("A note from the manager:\n> It should add.");
    expect(status).toMatchObject({
      status: "completed",
      interventionOutcomes: [
        { action: "unblock", targetAlias: "implementer", by: "manager", status: "resolved" },
      ],
    });
  });

  it("is asked for in words that a terminal cannot act on", async () => {
    rig.script({ ...obedient, implementer: ["[TEAM_BLOCKER] Red\u001b[2J or blue?"] });

    await startTeam(rig, await rig.project());

    const woken = await eventually(() => requestsOf(rig, "other")[0]);
    const toast = await eventually(() => rig.toasts.find(({ message }) => message.includes("or blue?")));
    for (const text of [woken.text, toast.message]) expect(text).toContain("Red\\x1b[2J or blue?");
  });

  it.each([
    ["retry", "implementer", handIn],
    ["retry", "implementer", httpError(401)],
    ["reassign", "implementer-2", handIn],
    ["reassign", "implementer-2", httpError(401)],
  ])("%s: the old turn ends, and what it says late changes nothing (%#)", async (action, successor, late) => {
    const [old, fresh] = [gate(late), gate(fixSum)];
    rig.script({ ...obedient, implementer: [old, fresh, handIn] });
    const run = await startTeam(rig, await rig.project());
    const first = await old.reached();

    await run.intervene(action, { model: "scripted/spare", note: "Start with sum.js." });
    const second = await fresh.reached();
    old.open();
    expect((await run.status()).state).toEqual({ progress: "implementing" });
    fresh.open();
    const status = await run.ended();

    expect(second).toMatchObject({
      model: "spare",
      text: expect.stringMatching(/Make sum add.*Start with sum\.js/s),
    });
    expect(second.sessionID === first.sessionID).toBe(action === "retry");
    expect(status).toMatchObject({ status: "completed", round: 0, steps: [{ worker: successor }] });
    expect(status.workers.filter(({ failure }) => failure)).toEqual([]);
    expect(
      (await run.journal()).filter(({ kind, type }) => kind === "ignored" && type === "turn.ended"),
    ).toHaveLength(1);
  });

  it("nudge: the note comes at the next idle, or at once with interrupt", async () => {
    const [first, second] = [gate(), gate(fixSum)];
    rig.script({ ...obedient, implementer: [first, second, handIn, handIn] });
    const run = await startTeam(rig, await rig.project());
    await first.reached();

    await run.intervene("nudge", { note: "Stop dawdling.", interrupt: true });
    expect((await second.reached()).text).toContain("> Stop dawdling.");
    await run.intervene("nudge", { note: "Mind the tests." });
    second.open();
    await run.ended();

    expect(requestsOf(rig, "implementer").map(({ text }) => text.includes("Mind the tests."))).toEqual([
      false,
      false,
      false,
      true,
    ]);
  });

  it.each([{}, { targetAlias: "implementer" }])(
    "pause and resume: the turn stops, and goes on in its session (%o)",
    async (target) => {
      const working = gate();
      rig.script({ ...obedient, implementer: [working, fixSum, handIn] });
      const run = await startTeam(rig, await rig.project());
      await working.reached();

      await run.intervene("pause", target);
      await (await run.worker("implementer")).idle();
      expect((await run.status()).workers[1]).toMatchObject({ state: "paused", health: "paused" });
      expect(requestsOf(rig, "implementer")).toHaveLength(1);
      await run.intervene("resume", target);

      expect(await run.ended()).toMatchObject({ status: "completed" });
      expect(requestsOf(rig, "implementer")[1].text).toContain("Your last turn was cut short");
    },
  );

  it("cancel of one worker stops it, apply_policy hires the next, and cleanup waits for the end", async () => {
    const working = gate();
    rig.script({ ...obedient, implementer: [working, fixSum, handIn] });
    const run = await startTeam(rig, await rig.project());
    const { runId } = run;
    await working.reached();

    await run.intervene("cancel", { targetAlias: "implementer" });
    await (await run.worker("implementer")).idle();
    await run.needs("worker_canceled");
    await expect(callHub(rig, "team_cleanup", { runId })).rejects.toThrow("is still going");
    await expect(callHub(rig, "team_apply_policy", { runId, action: "nudge" })).rejects.toThrow(
      "It offers: reassign for implementer",
    );
    await callHub(rig, "team_apply_policy", { runId, action: "reassign" });

    expect(await run.ended()).toMatchObject({ status: "completed" });
    expect((await callHub(rig, "team_cleanup", { runId })).cleaned).toContain("implementer-2");
  });

  it("approve: approvePlan holds the plan, a note sends it back, and the tool needs a user's yes", async () => {
    const revised = done({ note: "Flip the operator, nothing else.", fixes: ["node check.js"] });
    rig.script({
      ...obedient,
      planner: [plan, revised],
      other: ({ text, step }) => (text === "Approve it." && step === 0 ? intervene("approve") : "OK"),
    });
    const run = await startTeam(rig, await rig.project({ settings: { approvePlan: true } }));
    await run.notice("> Make sum add.");
    await run.intervene("unblock", { note: "Smaller, please." });
    await run.notice("> Flip the operator");

    for (const [index, granted] of [false, true].entries()) {
      expect((await run.status()).state).toEqual({ blocker: "plan" });
      await run.manager.promptAsync("Approve it.");
      const asked = await rig.waitForApproval(index);
      expect(JSON.stringify(asked.properties)).toContain(`approve ${run.runId}`);
      await rig.answerApproval(asked, granted);
      await run.manager.idle();
    }

    expect(await run.ended()).toMatchObject({ status: "completed" });
    expect(rig.permissions.flatMap(({ always }) => always)).toEqual([]);
    expect(requestsOf(rig, "planner")[1].text).toContain("> Smaller, please.");
  });

  it("extend and waive: a user grants another round, and then lets the failing check go", async () => {
    const useless = ({ step }) => (step === 0 ? shell("echo more >> notes.txt") : handIn);
    rig.script({ ...obedient, implementer: useless });
    const run = await startTeam(rig, await rig.project({ settings: { maxRounds: 1 } }));
    await run.needs("rounds_used");

    await run.intervene("extend");
    await run.until(({ round, status }) => round === 2 && status === "blocked");
    await run.intervene("waive");

    expect(await run.report()).toMatch(/was accepted.*failed, waived by the user/s);
    expect(requestsOf(rig, "reviewer")[0].text).toContain("The user has waived failures in it.");
  });
});

describe("spending", () => {
  it("stops at a budget of time", async () => {
    rig.script({ planner: [gate()] });
    const run = await startTeam(rig, await rig.project({ settings: { budget: { time: "2s" } } }));

    expect((await run.needs("budget")).reason).toContain("of 2 s");
    await (await run.worker("planner")).idle();
  });

  it.each(["retry", "unblock", "waive", "resume"])(
    "ends within a few turns when the manager always answers %s and the worker always blocks",
    async (action) => {
      // It never even ends its turn, and varies its words so that OpenCode sees no loop.
      const stubborn = (request) =>
        isWoken(request) ? intervene(action, { note: `Try ${request.step}.` }) : "OK";
      rig.script({ planner: () => blocker, other: stubborn });
      const run = await startTeam(rig, await rig.project());

      await eventually(() => requestsOf(rig, "other").some(isWoken));
      await eventually(async () => {
        const { state, waiting } = await callHub(rig, "session_status", { sessionID: run.manager.id });
        return state === "idle" && waiting === 0 && (await run.status()).status === "blocked";
      });

      expect(requestsOf(rig, "planner").length).toBeLessThanOrEqual(4);
      expect(requestsOf(rig, "other").length).toBeLessThanOrEqual(30);
      expect((await run.status()).attentionItems).toMatchObject([
        { kind: "blocker", targetAlias: "planner" },
      ]);
    },
  );
});
