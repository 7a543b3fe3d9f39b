import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { reaches, startHub } from "../../a2a/hub.ts";
import { artifactOf, message, noteOf, STATECHART, stateOf } from "../../a2a/peer.ts";
import { unchecked } from "../../dashboard/workflows.ts";
import { ACCEPT, commandResult, DONE, failure, PERMISSION, PLAN } from "../../machines/samples.ts";
import { eventually } from "../../rig/eventually.ts";
import { temporaryFolder } from "../../rig/files.ts";

const QUESTION = { kind: "waiting", on: "question", requestId: "que_1", what: "Is /lanes/1/sum.js meant?" };
const team = { metadata: { skill: "team" } };

/** The turns of `role` are the test's to play. */
async function startTeam({ role = undefined, ...host } = {}) {
  const hub = await startHub();
  Object.assign(hub.host, { holds: (content) => role && content.role === role }, host);
  const peer = await hub.named("ann");
  const task = await peer.start("Fix the sum", team);
  const { runId } = task.metadata;
  return {
    hub,
    peer,
    task,
    runId,
    is: (state) => reaches(peer, task, state),
    answer: (text, fields) => peer.start(text, { taskId: task.id, ...fields }),
    intervene: (action, details) => hub.user("team_intervene", { runId, action, ...details }),
    async turn() {
      const turn = await hub.host.nextTurn();
      await turn.start();
      return turn;
    },
    /** All that the caller can get. */
    async everything() {
      const ids = [task.id, ...(await peer.call("GetSnapshot", task)).children.map(({ id }) => id)];
      const views = ids.flatMap((id) => [peer.call("GetSnapshot", { id }), peer.call("ListEvents", { id })]);
      return JSON.stringify(await Promise.all([peer.get(task), ...views]));
    },
  };
}

function withPatch(bytes) {
  const folder = temporaryFolder();
  const patchFile = join(folder, "changes.patch");
  writeFileSync(patchFile, bytes);
  return {
    results: { "checks.run": (_, usual) => ({ ...usual(), changes: { ...usual().changes, patchFile } }) },
  };
}

describe("a team's task", () => {
  it("streams the run's stages, and ends with the report and the patch", async () => {
    const hub = await startHub();
    Object.assign(hub.host, withPatch("diff --git a/sum.js b/sum.js\n"));
    const frames = await (
      await hub.peer().stream("SendStreamingMessage", { message: message("Fix it", team) })
    ).all();
    expect(
      frames
        .slice(1)
        .map(({ statusUpdate, artifactUpdate }) =>
          statusUpdate ? noteOf(statusUpdate) : artifactUpdate.artifact.artifactId,
        ),
    ).toEqual([
      "The run is being set up.",
      "Stage planning. The plan is being made.",
      "Stage implementing. 0 of 1 steps are done.",
      "Stage checking. The checks are running.",
      "Stage reviewing. The change is under review.",
      "Stage verifying. The reviewed tree is being compared with the checked one.",
      "Stage landing. The change is landing.",
      "report",
      "patch",
      "The run was accepted.",
    ]);
    const task = await hub.peer().get(frames[0].task);
    expect(artifactOf(task, "report").text).toContain("Verdict: final-acceptance-pass");
    expect(artifactOf(task, "patch")).toEqual({
      text: "diff --git a/sum.js b/sum.js\n",
      mediaType: "text/x-diff",
      filename: "changes.patch",
    });
    expect(task.metadata.sessionId).toBe(`ses_manager_${task.metadata.runId}`);
  });

  it.each([
    { status: "collided", branch: "team/fix", files: ["sum.js"] },
    { status: "postponed", branch: "team/fix", reason: "You are in the middle of a rebase." },
    { status: "withheld", files: ["sum.js"], checks: [commandResult("npm test", false)] },
  ])(
    "whose change is $status has failed, says that it was not applied, and keeps the patch",
    async (landing) => {
      const { results } = withPatch("diff --git a/sum.js b/sum.js\n");
      const { peer, runId, is, everything } = await startTeam({
        results: { ...results, "workspace.land": () => ({ ...landing, command: "git take-change" }) },
      });
      const task = await is("FAILED");
      expect(noteOf(task)).toMatch(new RegExp(`^Not applied: .*team-relay land ${runId}`));
      expect(artifactOf(task, "report").text).toMatch(/^Not applied/);
      expect(artifactOf(task, "patch").text).toContain("sum.js");
      expect((await peer.call("GetSnapshot", { id: runId })).context.outcome).toBe("not_applied");
      expect(await everything()).not.toMatch(/output of|git take-change/);
    },
  );

  it("that is answered has the whole answer as its first artifact", async () => {
    const { is, turn } = await startTeam({ role: "planner" });
    const answer = `It is quadratic.\n\n${"Each line is read again. ".repeat(400)}That is all.`;
    await (await turn()).finish(`[TEAM_DONE] ${JSON.stringify({ answer })}`);
    const task = await is("COMPLETED");
    expect(task.artifacts.map(({ artifactId }) => artifactId)).toEqual(["answer", "report"]);
    expect(artifactOf(task, "answer").text).toBe(answer);
  });

  it("sends a patch that is not UTF-8 as bytes, and says so of one that is too large", async () => {
    const latin1 = await (await startTeam(withPatch(Buffer.from([0x2b, 0xe9])))).is("COMPLETED");
    expect(artifactOf(latin1, "patch").raw).toBe("K+k=");
    const huge = await (await startTeam(withPatch(Buffer.alloc(2 * 2 ** 20 + 1)))).is("COMPLETED");
    expect([artifactOf(huge, "patch"), artifactOf(huge, "report").text]).toEqual([
      undefined,
      expect.stringContaining("larger than 2 MiB"),
    ]);
  });

  it.each([
    ["INVALID_SETTINGS", "REJECTED"],
    ["OPENCODE_FAILED", "FAILED"],
  ])("that the host refuses with %s is %s, without the host's words", async (code, state) => {
    const refuse = () => Promise.reject(Object.assign(new Error("/code/shop/.opencode is wrong"), { code }));
    const { is, everything } = await startTeam({ results: { "run.launch": refuse } });
    expect(noteOf(await is(state))).toContain("team-relay events");
    expect(await everything()).not.toContain("/code/shop");
  });
});

describe("the caller's next message", () => {
  it("amends the task of a team that is at work", async () => {
    const { is, answer, turn } = await startTeam({ role: "reviewer" });
    await turn();
    await answer("No changeset.");
    const review = await turn();
    expect(JSON.stringify(review.content)).toContain("No changeset.");
    await review.finish(ACCEPT);
    expect(artifactOf(await is("COMPLETED"), "report").text).toContain("No changeset.");
  });

  it("answers a blocker", async () => {
    const { is, answer, turn, everything } = await startTeam({ role: "implementer" });
    await (await turn()).finish("[TEAM_BLOCKER] Is /lanes/1/sum.js or /code/shop/add.js meant?");
    expect(noteOf(await is("INPUT_REQUIRED"))).toContain("> Is ./sum.js or ./add.js meant?");
    expect(stateOf(await answer("sum.js"))).toBe("WORKING");
    const next = await turn();
    expect(next.content.notes).toEqual([{ from: "peer", text: "sum.js" }]);
    await next.finish(DONE);
    await is("COMPLETED");
    expect(await everything()).not.toMatch(/\/lanes|\/code|changes\.patch|output of|"rules"|roomCode/);
  });

  it("answers a question that a worker asks while it goes on", async () => {
    const { hub, runId, is, answer, turn } = await startTeam({ role: "implementer" });
    const first = await turn();
    const ask = (text) =>
      hub.relay.engine.transact((tx) => tx.send(runId, { type: "question", alias: "implementer", text }));
    await ask("Tabs or spaces?");
    expect(noteOf(await is("INPUT_REQUIRED"))).toBe("implementer asks:\n> Tabs or spaces?");
    expect(stateOf(await answer("Spaces"))).toBe("WORKING");
    await first.finish(DONE);
    const second = await turn();
    expect(second.content.notes).toEqual([{ from: "peer", text: "Spaces" }]);

    // A question that is never answered ends with the assignment.
    await ask("How many?");
    await second.finish(DONE);
    await is("COMPLETED");
  });

  it("answers OpenCode's question dialog, by a new turn in place of the one that waits", async () => {
    const { hub, is, answer, turn } = await startTeam({ role: "implementer" });
    const first = await turn();
    await first.progress(QUESTION);
    expect(noteOf(await is("INPUT_REQUIRED"))).toContain("implementer asks:\n> Is ./sum.js meant?");
    expect(stateOf(await answer("It is"))).toBe("WORKING");
    const second = await turn();
    expect(hub.host.halted()).toContain(first.key);
    expect(second.content.notes).toEqual([{ from: "peer", text: "It is" }]);
    await second.finish(DONE);
    await is("COMPLETED");
  });

  it("sends a plan back, unless all that it says is to approve", async () => {
    const { is, answer, turn } = await startTeam({ role: "planner", runSettings: { approvePlan: true } });
    await (await turn()).finish(PLAN);
    expect(noteOf(await is("INPUT_REQUIRED"))).toContain("> Fix the sum.");
    await answer("Yes, but add a test");
    const again = await turn();
    expect(again.content.followUp).toEqual({ kind: "plan_sent_back", note: "Yes, but add a test" });
    await again.finish(PLAN);
    await is("INPUT_REQUIRED");
    await answer("Approve.");
    await is("COMPLETED");
  });

  it("tries again after a provider's failure, which shows as its safe record", async () => {
    const { is, answer, turn } = await startTeam({ role: "planner" });
    await (await turn()).end({ kind: "failed", failure: failure("auth") });
    expect((await is("INPUT_REQUIRED")).status.message.parts[1].data).toMatchObject({
      agentId: "team-planner",
      failureKind: "provider_auth",
    });
    await answer("Again");
    await (await turn()).finish(PLAN);
    await is("COMPLETED");
  });

  it("may name its action, but none that is a user's", async () => {
    const { is, answer, turn } = await startTeam({ role: "planner" });
    await turn();
    const order = (action) => answer("", { parts: [{ data: { action } }] });
    await expect(order("extend")).rejects.toMatchObject({ reason: "INVALID_PARAMS" });
    expect(stateOf(await order("pause"))).toBe("INPUT_REQUIRED");
    await answer("Go on");
    await (await turn()).finish(PLAN);
    await is("COMPLETED");
  });
});

describe("the caller cannot", () => {
  async function expectNoWayThrough({ answer, peer, task }) {
    const before = await peer.get(task);
    const orders = ["approve", "unblock", "amend", "retry", "resume", "nudge", "reassign"].map((action) => ({
      data: { action },
    }));
    for (const part of [{ text: "approve" }, ...orders])
      await expect(answer("", { parts: [part] }), JSON.stringify(part)).rejects.toMatchObject({
        reason: "UNSUPPORTED_OPERATION",
      });
    expect(await peer.get(task)).toEqual(before);
  }

  it("grant a worker's permission", async () => {
    const run = await startTeam({ role: "implementer" });
    await (await run.turn()).progress(PERMISSION);
    await run.is("AUTH_REQUIRED");
    await expectNoWayThrough(run);
    expect(await run.everything()).not.toMatch(/rm -r|per_1/);
  });

  it("answer a question to lift a user's pause of the worker", async () => {
    const run = await startTeam({ role: "implementer" });
    await (await run.turn()).progress(QUESTION);
    await run.intervene("pause", { targetAlias: "implementer" });
    await expectNoWayThrough(run);
  });

  it("approve a command", async () => {
    const run = await startTeam({ runFields: { unapproved: ["npm test"] } });
    await run.is("AUTH_REQUIRED");
    await expectNoWayThrough(run);
    await run.intervene("approve");
    await run.is("COMPLETED");
  });

  it("have a branch pushed", async () => {
    const run = await startTeam({ runSettings: { land: "pr" } });
    expect(noteOf(await run.is("AUTH_REQUIRED"))).toContain("a push");
    await expectNoWayThrough(run);
  });

  it("lift a user's pause, or read what they wrote", async () => {
    const run = await startTeam({ role: "planner" });
    await run.turn();
    await run.intervene("pause", { note: "dentist" });
    await run.is("INPUT_REQUIRED");
    await expectNoWayThrough(run);
    await run.intervene("cancel", { note: "dentist again" });
    await run.is("CANCELED");
    expect(await run.everything()).not.toContain("dentist");
  });
});

describe("cancel", () => {
  it("ends the run and its turns", async () => {
    const { hub, peer, task, runId, turn } = await startTeam({ role: "planner" });
    const { key } = await turn();
    expect(stateOf(await peer.call("CancelTask", task))).toBe("CANCELED");
    expect(await hub.user("team_status", { runId })).toMatchObject({ status: "canceled" });
    await eventually(() => expect(hub.host.halted()).toContain(key));
  });

  it("also ends a run that the host was already launching", async () => {
    let launch = null;
    const results = {
      "run.launch": (input, usual) =>
        new Promise((resolve) => {
          launch = () => usual(input).then(resolve);
        }),
    };
    const hub = await startHub();
    Object.assign(hub.host, { results });
    const sending = hub.peer().start("Fix the sum", team);
    await eventually(() => launch);
    const { runId } = hub.host.effects[0].input;
    await hub.peer().call("CancelTask", (await hub.peer().call("ListTasks")).tasks[0]);
    expect((await sending).metadata).not.toHaveProperty("runId");
    await launch();
    expect(await hub.user("team_status", { runId })).toMatchObject({ status: "canceled" });
  });

  it("is refused while the change is landing", async () => {
    const { hub, peer, task } = await startTeam({
      results: { "workspace.land": () => new Promise(() => {}) },
    });
    await eventually(() => hub.host.count("workspace.land") === 1);
    await expect(peer.call("CancelTask", task)).rejects.toMatchObject({ reason: "TASK_NOT_CANCELABLE" });
  });
});

describe("the statechart extension", () => {
  it("shows a task with its run and workers as they were at an earlier position", async () => {
    const { peer, task, runId, is, answer, turn } = await startTeam({ role: "implementer" });
    await (await turn()).finish("[TEAM_BLOCKER] Which?");
    await is("INPUT_REQUIRED");
    const blocked = await peer.call("GetSnapshot", task);
    expect(blocked).toMatchObject({
      machine: "task",
      value: { blocker: "asked" },
      context: { status: "input-required", runId },
    });
    expect(blocked.children).toContainEqual({
      id: `${runId}.implementer`,
      machine: "worker",
      value: { blocker: "asked" },
    });
    await answer("That one");
    await (await turn()).finish(DONE);
    await is("COMPLETED");

    expect(await peer.call("GetSnapshot", { id: task.id, at: blocked.seq })).toEqual(blocked);
    expect(await peer.call("GetSnapshot", { id: task.id, at: 1 })).toMatchObject({
      value: { ready: "launching" },
      children: [],
    });
    const headers = { "last-event-id": String(blocked.seq), "a2a-extensions": STATECHART };
    const [resumed] = (await peer.stream("SubscribeToTask", { id: task.id }, { headers })).frames;
    expect(resumed.task.metadata[STATECHART]).toEqual(blocked);
    const { events } = await peer.call("ListEvents", { id: task.id, afterSeq: blocked.seq });
    expect(events[0]).toMatchObject({ seq: blocked.seq + 1, type: "message" });
  });

  it("gives a run's own chart and stages to the caller that started it, and to no other", async () => {
    const { hub, peer, task, runId, is } = await startTeam({ runFields: { workflow: unchecked } });
    await is("COMPLETED");
    const { context } = await peer.call("GetSnapshot", { id: runId });
    expect([context.workflow, context.stages.map(({ name }) => name)]).toEqual([
      "unchecked",
      ["building", "landing"],
    ]);
    for (const id of [task.id, runId, `${runId}.implementer`]) {
      const { states } = (await peer.call("GetMachine", { machine: "run", id })).definition.states.progress;
      expect(states.building.always[0]).toMatchObject({
        target: "#run.done.verifying",
        meta: { outcome: "merged" },
      });
      expect(states.history.type).toBe("history");
    }
    const stranger = await hub.named("bob", "HTTP+JSON");
    await expect(stranger.call("GetMachine", { machine: "run", id: runId })).rejects.toMatchObject({
      reason: "TASK_NOT_FOUND",
    });
  });

  it("gives each chart's definition, with guards and actions by name", async () => {
    const peer = (await startHub()).peer();
    for (const machine of ["task", "run", "worker"]) {
      const { definition } = await peer.call("GetMachine", { machine });
      expect(Object.keys(definition.states)).toEqual(
        expect.arrayContaining(["ready", "progress", "blocker", "done", "final-acceptance-pass"]),
      );
    }
    const { on } = (await peer.call("GetMachine", { machine: "task" })).definition;
    expect(on.cancel).toEqual([
      { guard: "and(isOpen, followsRun)", actions: ["cancelRun"] },
      { target: "#task.canceled", guard: "isOpen", actions: ["cancelGeneration", "announceCancel"] },
    ]);
    expect(on["host.lost"][0].guard).toBe("and(isOpen, not(hostIsAway))");
  });
});
