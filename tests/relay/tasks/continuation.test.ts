import { describe, expect, it } from "vitest";
import { reaches, startHub } from "../../a2a/hub.ts";
import { message, noteOf, stateOf } from "../../a2a/peer.ts";
import { testResult } from "../../machines/samples.ts";
import { eventually } from "../../rig/eventually.ts";

const team = (choices = {}) => ({ metadata: { skill: "team", ...choices } });

async function start() {
  const hub = await startHub();
  hub.host.answerAtOnce();
  const launched = () => hub.host.effects.findLast(({ type }) => type === "run.launch").input;
  return { hub, ann: await hub.named("ann"), launched };
}

describe("a message after a team's task", () => {
  it("follows it up by its context, on the same terms but for those that it names", async () => {
    const { ann, launched } = await start();
    const terms = { workflow: "solo", land: "patch", model: "acme/small", budget: { usd: 2 } };
    const { contextId, metadata } = await ann.send("Fix it", team(terms));
    expect(launched()).toMatchObject({ workflow: "solo", patchOnly: true, model: "acme/small" });

    const second = await ann.send("And zero", { contextId });
    expect([stateOf(second), second.metadata.skill]).toEqual(["COMPLETED", "team"]);
    expect(launched()).toMatchObject({ follows: metadata.runId, patchOnly: true, budget: { usd: 2 } });
    expect(launched().workflow).toBeUndefined();

    await ann.send("And one", { contextId, metadata: { land: "branch" } });
    expect(launched()).toMatchObject({ follows: second.metadata.runId, land: "branch" });
    expect(launched().patchOnly).toBeUndefined();
    const asked = await ann.send("Why?", { contextId, metadata: { skill: "session" } });
    expect(asked.metadata.skill).toBe("session");
  });

  it("follows up the one that it refers to, in that one's context and project", async () => {
    const { hub, ann, launched } = await start();
    const first = await ann.send("Fix it", team());
    await ann.send("And zero", { contextId: first.contextId });
    await hub.openProject("/code/blog");
    const referring = await ann.send("No, one", { referenceTaskIds: [first.id] });
    expect([referring.contextId, launched().follows]).toEqual([first.contextId, first.metadata.runId]);
  });

  it("reaches no other caller's work, by reference or by context", async () => {
    const { hub, ann, launched } = await start();
    const { id, contextId } = await ann.send("Fix it", team());
    for (const other of [await hub.named("bob"), hub.peer()]) {
      await expect(other.send("More", { referenceTaskIds: [id] })).rejects.toMatchObject({
        reason: "TASK_NOT_FOUND",
      });
      await other.send("More", { contextId, ...team() });
      expect(launched().follows).toBeUndefined();
    }
  });

  it("is refused while that is going, unless it asks for a team of its own, and may be sent twice", async () => {
    const { hub, ann, launched } = await start();
    const first = await ann.send("Fix it", team());
    hub.host.holds = ({ role }) => role === "planner";
    const again = {
      message: message("And zero", { contextId: first.contextId }),
      configuration: { returnImmediately: true },
    };
    const { task } = await ann.call("SendMessage", again);
    expect((await ann.call("SendMessage", again)).task.id).toBe(task.id);
    for (const fields of [{ contextId: task.contextId }, { referenceTaskIds: [task.id], ...team() }])
      await expect(ann.start("And one", fields)).rejects.toThrow("send this with its taskId");
    await ann.start("Another thing", { contextId: task.contextId, ...team() });
    expect(launched().follows).toBeUndefined();
  });

  it("undoes its change and lands it again, but not once the owner has landed it", async () => {
    const { hub, ann, launched } = await start();
    const { id, contextId, metadata } = await ann.send("Fix it", team());
    const order = (action, fields = { contextId }) =>
      ann.send("", { parts: [{ data: { action } }], ...fields });
    const outcome = async () => (await hub.user("team_status", { runId: metadata.runId })).outcome;
    await expect(order("undo", team())).rejects.toThrow("Name the team's task to undo");
    await expect(order("land")).rejects.toThrow("applied to your files already");

    expect([stateOf(await order("undo")), await outcome()]).toEqual(["COMPLETED", "undone"]);
    expect(stateOf(await order("land"))).toBe("COMPLETED");
    expect(launched().landing).toEqual({ parentRunId: metadata.runId });

    await order("undo");
    const { runId } = await hub.user("team_intervene", { action: "land", runId: metadata.runId });
    await eventually(async () => (await hub.user("team_status", { runId })).outcome === "applied");
    expect(stateOf(await order("undo", { referenceTaskIds: [id] }))).toBe("REJECTED");
  });

  it("lands its patch, even while its worktrees are still being removed", async () => {
    const { hub, ann, launched } = await start();
    let remove = null;
    hub.host.results["workspace.remove"] = () =>
      new Promise((resolve) => {
        remove = () => resolve({ worktrees: 1, takeCommand: "git take-change" });
      });
    const { contextId } = await ann.send("Fix it", team({ land: "patch" }));
    expect(hub.host.count("workspace.land")).toBe(0);
    const landing = ann.send("", { contextId, parts: [{ data: { action: "land" } }] });
    await eventually(() => launched().landing && remove);
    await ann.call("ListTasks");
    remove();
    expect([stateOf(await landing), hub.host.count("workspace.land")]).toEqual(["COMPLETED", 1]);
  });

  it("is replayed with its choices and its parent", async () => {
    const { hub, ann, launched } = await start();
    const first = await ann.send("Fix it", team({ land: "patch" }));
    hub.host.results["run.launch"] = () => Promise.reject(new Error("OpenCode crashed."));
    const failed = await ann.send("And zero", { contextId: first.contextId });
    hub.host.results = {};
    await reaches(ann, { id: (await hub.user("task_replay", { taskId: failed.id })).taskId }, "COMPLETED");
    expect(launched()).toMatchObject({ follows: first.metadata.runId, patchOnly: true });
  });
});

it("a message after a session's task goes to that session, by its context or by reference", async () => {
  const { hub, ann } = await start();
  await hub.host.userOpens("ses_mine");
  for (const metadata of [{}, { sessionId: "ses_mine" }]) {
    const first = await ann.send("Hi", { metadata });
    for (const fields of [{ contextId: first.contextId }, { referenceTaskIds: [first.id] }])
      expect((await ann.send("More", fields)).metadata.sessionId).toBe(first.metadata.sessionId);
  }
});

describe("metadata", () => {
  it("with a near miss of a key is refused with the key, and any other key is the caller's own", async () => {
    const { hub, ann } = await start();
    const nearMisses = {
      skill: ["skillId", "skill_id", "Skill", "skills", "skil"],
      sessionId: ["sessionID", "session_id", "session"],
      project: ["projectPath", "porject"],
      model: ["modelId", "modle"],
      land: ["landing", "land_mode"],
      budget: ["budgetUsd", "buget"],
      workflow: ["workflowName"],
    };
    for (const [key, misses] of Object.entries(nearMisses))
      for (const miss of misses)
        await expect(ann.start("Hi", { metadata: { [miss]: "team" } })).rejects.toThrow(
          `metadata.${miss}: is not read. Write ${key}.`,
        );
    expect(hub.host.effects).toEqual([]);
    const own = { traceId: "1", lang: "en", mode: "x", target: "y", source: "z", landmark: 1, model: null };
    expect(stateOf(await ann.send("Hi", { metadata: own }))).toBe("COMPLETED");
  });

  it("that could not take effect is refused", async () => {
    const { hub, ann } = await start();
    await expect(ann.start("Hi", { metadata: { land: "patch" } })).rejects.toThrow("Only a team takes land");
    for (const wrong of [{ land: "merge" }, { budget: 5 }, { budget: { usd: -1 } }, { model: "big" }])
      await expect(ann.start("Hi", team(wrong))).rejects.toMatchObject({ reason: "INVALID_PARAMS" });

    hub.host.holds = ({ role }) => role === "planner";
    const { id: taskId } = await ann.start("Fix it", team({ budget: { time: "1h" } }));
    await expect(ann.start("More", { taskId, ...team({ land: "patch" }) })).rejects.toThrow("keeps the land");
    await ann.start("More", { taskId, ...team({ budget: { time: "1h" } }) });
  });
});

it("a runId works as soon as it is handed out, and none is while OpenCode is closed", async () => {
  const { hub, ann } = await start();
  const streamed = await ann.stream("SendStreamingMessage", { message: message("Fix it", team()) });
  for (const { metadata } of [streamed.frames[0].task, await ann.start("Fix it", team())])
    expect((await hub.user("team_status", { runId: metadata.runId })).runId).toBe(metadata.runId);

  await hub.host.close();
  const waiting = await ann.start("Fix it", team());
  expect(waiting.metadata).not.toHaveProperty("runId");
  expect((await hub.user("task_status", { taskId: waiting.id })).runId).toBeUndefined();
});

it("a task that failing tests hold up names them, without what they printed", async () => {
  const { hub, ann } = await start();
  const checks = [testResult({ newFailures: ["sum > adds", "/code/shop/sum.test.js > subtracts"] })];
  hub.host.runSettings = { maxRounds: 1 };
  hub.host.results["checks.run"] = (_, usual) => ({
    ...usual(),
    ...(hub.host.model.edits > 0 && { checks }),
  });
  const task = await ann.send("Fix it", team());
  expect([stateOf(task), noteOf(task)]).toEqual([
    "AUTH_REQUIRED",
    'The rounds of rework are used up. A user can grant more.\n`npm test` does not pass. Failing: "sum > adds", "./sum.test.js > subtracts".',
  ]);
});
