import { describe, expect, it } from "vitest";
import { ask, call, eventually, fixSum, gate, httpError, usageLimit, useRig } from "../rig/index.ts";
import { commandResult, handIn, obedient, requestsOf, startTeam } from "../rig/team.ts";

const rig = useRig({ pluginOptions: { checks: ["node check.js"] } });

describe("a worker's prompt", () => {
  it("for a permission shows as waiting for a user, from a worktree too, and the run goes on once it is granted", async () => {
    rig.script(obedient);
    const run = await startTeam(rig, await rig.project({ config: { permission: { edit: "ask" } } }));

    expect(await run.needs("permission")).toMatchObject({
      targetAlias: "implementer",
      reason: expect.stringContaining("edit: sum.js"),
    });
    expect((await run.status()).status).toBe("blocked");
    await rig.replyToPermission(await rig.waitForPermission(), "once");

    expect(await run.ended()).toMatchObject({ status: "completed" });
  });

  it("that a user rejects blocks the run with that reason, and nothing asks again", async () => {
    rig.script(obedient);
    const run = await startTeam(rig, await rig.project({ config: { permission: { edit: "ask" } } }));

    await rig.replyToPermission(await rig.waitForPermission(), "reject");

    expect((await run.needs("stuck")).reason).toContain("A user rejected its permission request");
    expect(requestsOf(rig, "implementer")).toHaveLength(1);
  });

  it("is taken off the screen when the run is canceled", async () => {
    rig.script(obedient);
    const run = await startTeam(rig, await rig.project({ config: { permission: { edit: "ask" } } }));
    const { directory } = await rig.waitForPermission();

    await run.intervene("cancel");
    await run.ended();

    expect(await rig.pendingPermissions(directory)).toEqual([]);
  });

  it("with a question shows as waiting for a user, and the answer reaches it", async () => {
    const question = ask("Add or multiply?", "Add");
    rig.script({ ...obedient, implementer: [question, fixSum, handIn] });
    const run = await startTeam(rig, await rig.project());

    expect((await run.needs("question")).reason).toContain("> Add or multiply?");
    await rig.answerQuestion(await rig.waitForQuestion(), "Add");

    expect(await run.ended()).toMatchObject({ status: "completed" });
  });
});

describe("a user who", () => {
  it.each([
    ["aborts a worker's turn", () => gate(), (worker) => worker.abort()],
    [
      "aborts it while it waits to retry",
      () => gate(httpError(429, { headers: { "retry-after": "50" } })),
      async (worker, turn) => {
        turn.open();
        await eventually(async () => (await worker.status()).type === "retry");
        await worker.abort();
      },
    ],
  ])(
    "%s pauses delivery, through a restart of the hub and against the manager, until /relay-resume",
    async (_, makeTurn, takeOver) => {
      const turn = makeTurn();
      const overrule = call("relay_team_intervene", { action: "retry" });
      rig.script({
        ...obedient,
        implementer: [turn, fixSum, handIn],
        other: ({ text, step }) => (text === "Fix it." && step === 0 ? overrule : "OK"),
      });
      const run = await startTeam(rig, await rig.project());
      await turn.reached();
      const worker = await run.worker("implementer");

      await takeOver(worker, turn);
      expect((await run.needs("taken_over")).reason).toContain("A user aborted a turn");
      await run.notice("A user aborted a turn");
      await rig.killHub();
      await run.manager.promptAsync("Fix it.");
      await rig.answerApproval(await rig.waitForApproval(), false);
      await run.manager.idle();
      await run.manager.command("relay-status", worker.id);
      expect(await commandResult(run.manager)).toMatch(/is paused.*Waiting: 1/);
      expect(requestsOf(rig, "implementer")).toHaveLength(1);
      await run.manager.command("relay-resume", worker.id);

      expect(await run.ended()).toMatchObject({ status: "completed" });
    },
  );

  it("types into a worker's turn has it to themselves, and the hub hears nothing of it", async () => {
    const turn = gate("Listening.");
    rig.script({ ...obedient, implementer: [turn, `${handIn} For your eyes only.`] });
    const run = await startTeam(rig, await rig.project());
    await turn.reached();
    const worker = await run.worker("implementer");

    await worker.promptAsync("A private word.", { agent: "team-implementer" });
    await run.needs("taken_over");
    turn.open();
    await worker.idle();

    expect((await worker.messages()).at(-1).text).toContain("For your eyes only.");
    expect(JSON.stringify([await run.journal(), await run.status()])).not.toMatch(/private word|your eyes/);
    expect((await run.status()).status).toBe("blocked");
  });

  it("aborts the manager's woken turn pauses nothing", async () => {
    const woken = gate();
    rig.script({
      ...obedient,
      implementer: ["[TEAM_BLOCKER] Help.", fixSum, handIn],
      other: [woken],
    });
    const run = await startTeam(rig, await rig.project());
    await woken.reached();

    await run.manager.abort();
    await run.intervene("unblock", { note: "Add." });

    expect(await run.report()).toContain("was accepted");
  });

  it("pauses a session with /relay-pause holds its next assignment, even while the provider is down", async () => {
    const planning = gate(obedient.planner[0]);
    rig.script({ ...obedient, planner: [planning], command: httpError(401) });
    const run = await startTeam(rig, await rig.project());
    const worker = await run.worker("implementer");

    await run.manager.command("relay-pause", `${worker.id} I am looking at it.`);
    planning.open();
    expect((await run.needs("taken_over")).reason).toContain("I am looking at it.");
    await run.intervene("resume");

    expect(await run.ended()).toMatchObject({ status: "completed" });
  });

  it("deletes a busy worker's session gets a new one with the whole brief", async () => {
    const turn = gate();
    rig.script({ ...obedient, implementer: [turn, fixSum, handIn] });
    const run = await startTeam(rig, await rig.project());
    await turn.reached();

    await (await run.worker("implementer")).delete();

    expect(await run.ended()).toMatchObject({ status: "completed" });
    const [before, after] = requestsOf(rig, "implementer");
    expect(after.sessionID).not.toBe(before.sessionID);
    expect(after.text).toContain("Make sum add.");
  });

  it("deletes the manager's session cancels the run", async () => {
    const turn = gate();
    rig.script({ planner: () => turn({}) });
    const run = await startTeam(rig, await rig.project());
    await turn.reached();

    await run.manager.delete();

    expect(await run.ended()).toMatchObject({
      status: "canceled",
      nextStep: expect.stringContaining("manager's session was deleted"),
    });
  });
});

describe("a manager whose own turn waits to retry", () => {
  it("gets the toast at once, and the notice when it is next idle", async () => {
    const project = await rig.project();
    const manager = await project.session();
    const retryLater = httpError(429, { headers: { "retry-after": "14400" } });
    const planning = gate(usageLimit(14_400));
    rig.script({ planner: [planning], other: [retryLater] });
    await startTeam(rig, project, { manager });
    await manager.promptAsync("Meanwhile, explain the project.");
    await eventually(async () => (await manager.status()).type === "retry");

    planning.open();
    await eventually(() => rig.toasts.some(({ message }) => message.includes("usage limit")));
    expect((await manager.messages()).some(({ text }) => text.includes("usage limit"))).toBe(false);
    await manager.abort();

    await eventually(async () =>
      (await manager.messages()).at(-1).text.includes("planner has reached a usage limit"),
    );
  });
});
