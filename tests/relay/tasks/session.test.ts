import { describe, expect, it } from "vitest";
import { reaches, startHub } from "../../a2a/hub.ts";
import { artifactOf, message, noteOf, stateOf, story } from "../../a2a/peer.ts";
import { failure, PERMISSION } from "../../machines/samples.ts";
import { eventually } from "../../rig/eventually.ts";

async function working() {
  const hub = await startHub();
  const peer = hub.peer();
  const task = await peer.start();
  const turn = await hub.host.nextTurn();
  await turn.start();
  return { hub, peer, task, turn, answer: (text) => peer.start(text, { taskId: task.id }) };
}

describe("a reply", () => {
  it("takes a repeated chunk once, skips what follows a gap, and is replaced by the final answer", async () => {
    const { peer, task, turn } = await working();
    const stream = await peer.stream("SubscribeToTask", task);
    await Promise.all([
      turn.write(0, "Let me"),
      turn.write(0, "Let me"),
      turn.write(4, "me look"),
      turn.write(50, "lost"),
      turn.finish("It adds."),
    ]);
    expect(story(await stream.all())).toEqual([
      "task WORKING",
      "=Let me",
      "+ look",
      "=It adds.|",
      "COMPLETED",
    ]);
    expect(artifactOf(await peer.get(task))).toEqual({ text: "It adds." });
  });

  it("is not the end while another message of the caller's waits", async () => {
    const { hub, peer, task, turn, answer } = await working();
    await answer("And this");
    await turn.finish("One");
    expect(stateOf(await peer.get(task))).toBe("WORKING");
    const next = await hub.host.nextTurn();
    expect(next.content.parts).toEqual([{ text: "And this" }]);
    await next.finish("Two");
    expect((await reaches(peer, task, "COMPLETED")).artifacts.map(({ parts }) => parts[0].text)).toEqual([
      "One",
      "Two",
    ]);
  });
});

describe("a message that comes twice", () => {
  it("gets the same task, at the same moment and after a restart, but only for the same caller", async () => {
    const hub = await startHub();
    const send = (peer) => peer.start("Hi", { messageId: "same" }).then(({ id }) => id);
    const [first, second] = await Promise.all([send(hub.peer()), send(hub.peer("HTTP+JSON"))]);
    await hub.host.nextTurn();
    await hub.restart();
    expect([second, await send(hub.peer())]).toEqual([first, first]);
    expect(await send(await hub.named("ann"))).not.toBe(first);
    expect(await hub.db.task.count()).toBe(2);
  });

  it("is added to its task once, and is still answered when the task is over", async () => {
    const { peer, task } = await working();
    const again = () => peer.start("More", { taskId: task.id, messageId: "more" });
    await again();
    await peer.call("CancelTask", task);
    expect((await again()).history).toHaveLength(2);
  });

  it("gets a stream that has the finished task and ends", async () => {
    const { peer, task, turn } = await working();
    await turn.finish("Done");
    const stream = await peer.stream("SendStreamingMessage", {
      message: message("Hello", { messageId: task.history[0].messageId }),
    });
    expect(story(await stream.all())).toEqual(["task COMPLETED"]);
  });
});

describe("cancel", () => {
  it("halts the task's own turn, and ignores what the turn still says", async () => {
    const { hub, peer, task, turn } = await working();
    await peer.call("CancelTask", task);
    await turn.finish("Too late");
    await eventually(() => expect(hub.host.halted()).toEqual([turn.key]));
    expect(await peer.get(task)).not.toHaveProperty("artifacts");
  });

  it("leaves alone the turn of a task that came before", async () => {
    const { hub, peer, task, turn } = await working();
    await peer.call("CancelTask", await peer.start("Next", { contextId: task.contextId }));
    await turn.finish("Done");
    expect([stateOf(await peer.get(task)), hub.host.halted(), hub.host.count("session.prompt")]).toEqual([
      "COMPLETED",
      [],
      1,
    ]);
  });
});

describe("a user", () => {
  it("who takes over makes the task wait for the caller, whose message then waits for the user", async () => {
    const { hub, peer, task, turn, answer } = await working();
    await turn.end({ kind: "taken_over", how: "typed" });
    expect(noteOf(await reaches(peer, task, "INPUT_REQUIRED"))).toContain("taken the session over");
    expect(noteOf(await answer("Go on"))).toContain("paused delivery");
    expect(hub.host.count("session.prompt")).toBe(1);

    await hub.user("session_resume", { sessionID: turn.sessionID });
    const next = await hub.host.nextTurn();
    expect(next.content.parts).toEqual([{ text: "Go on" }]);
    await next.finish("Done");
    await reaches(peer, task, "COMPLETED");
  });

  it("who takes over and then deletes the session fails the task", async () => {
    const { hub, peer, task, turn } = await working();
    await turn.end({ kind: "taken_over", how: "aborted" });
    await hub.host.report({ type: "session.deleted", sessionID: turn.sessionID });
    expect(noteOf(await reaches(peer, task, "FAILED"))).toContain("deleted");
  });

  it("who pauses a session does not tell the caller why", async () => {
    const hub = await startHub();
    await hub.host.userOpens("ses_mine");
    await hub.user("session_pause", { sessionID: "ses_mine", reason: "dentist" });
    const task = await hub.peer().send("Hi", { metadata: { sessionId: "ses_mine" } });
    expect(stateOf(task)).toBe("INPUT_REQUIRED");
    expect(
      JSON.stringify([
        task,
        await hub.peer().call("ListEvents", task),
        await hub.peer().call("GetSnapshot", task),
      ]),
    ).not.toContain("dentist");
  });

  it("alone grants a permission", async () => {
    const { hub, peer, task, turn, answer } = await working();
    await turn.progress(PERMISSION);
    const after = await answer("I allow it");
    expect([stateOf(after), hub.host.halted(), hub.host.count("session.prompt")]).toEqual([
      "AUTH_REQUIRED",
      [],
      1,
    ]);
    expect(JSON.stringify([after, await peer.call("ListEvents", task)])).not.toContain("rm -r");
  });
});

it("a question goes to the caller, whose answer replaces the waiting turn", async () => {
  const { hub, peer, task, turn, answer } = await working();
  await turn.progress({ kind: "waiting", on: "question", requestId: "q", what: "Which file?" });
  expect(noteOf(await reaches(peer, task, "INPUT_REQUIRED"))).toContain("> Which file?");
  expect((await answer("sum.js")).history.map(({ role }) => role)).toEqual([
    "ROLE_USER",
    "ROLE_AGENT",
    "ROLE_USER",
  ]);
  expect((await hub.host.nextTurn()).content.parts).toEqual([{ text: "sum.js" }]);
  expect(hub.host.halted()).toEqual([turn.key]);
});

describe("a provider's failure", () => {
  it("fails the task with the safe record", async () => {
    const { peer, task, turn } = await working();
    await turn.end({ kind: "failed", failure: failure("auth") });
    const record = {
      agentId: "build",
      generation: 1,
      failureKind: "provider_auth",
      confidence: "high",
      provider: "acme",
      model: "big",
      occurredAt: expect.any(String),
      actions: ["retry"],
    };
    expect((await reaches(peer, task, "FAILED")).status.message.parts[1]).toEqual({ data: record });
    expect(
      (await peer.call("ListEvents", task)).events.find(({ type }) => type === "agent.failed").data,
    ).toEqual(record);
  });

  it("is sat out when the wait is short, and ends the turn when it is long", async () => {
    const { hub, peer, task, turn } = await working();
    await turn.progress({ kind: "retrying", failure: failure("overloaded"), waitMs: 2000 });
    expect(noteOf(await reaches(peer, task, "WORKING"))).toContain("trying again");
    await turn.progress({
      kind: "retrying",
      failure: failure("quota_limited", Date.UTC(2099, 0)),
      waitMs: 3_600_000,
    });
    expect(noteOf(await reaches(peer, task, "FAILED"))).toContain("resets at 2099-01-01");
    await eventually(() => expect(hub.host.halted()).toEqual([turn.key]));
  });
});

it.each([
  [{ kind: "refused" }, "rejected a permission"],
  [{ kind: "looped" }, "1000 requests without finishing"],
  [{ kind: "gone" }, "was deleted"],
  [{ kind: "never_started", reason: "ENOENT /home/me" }, /^OpenCode did not run the turn\. [^/]*$/],
])("a turn that ends as %j fails the task", async (outcome, words) => {
  const { peer, task, turn } = await working();
  await turn.end(outcome);
  expect(noteOf(await reaches(peer, task, "FAILED"))).toMatch(words);
});

it("a turn that is cut short is begun again, twice at most", async () => {
  const { hub, peer, task, turn } = await working();
  await turn.end({ kind: "interrupted" });
  for (const _ of [1, 2]) {
    const next = await hub.host.nextTurn();
    expect(next.content).toMatchObject({ again: true, parts: [{ text: "Hello" }] });
    await next.end({ kind: "interrupted" });
  }
  expect(noteOf(await reaches(peer, task, "FAILED"))).toContain("3 times");
});

describe("the owner", () => {
  it("replays a canceled task as a new one of the same caller, context and session", async () => {
    const hub = await startHub();
    const ann = await hub.named("ann");
    const old = await ann.start("Do it");
    const { sessionID } = await hub.host.nextTurn();
    await expect(hub.user("task_replay", { taskId: old.id })).rejects.toThrow(
      "Only a failed, rejected or canceled task",
    );
    await ann.call("CancelTask", old);

    const replay = () => hub.relay.call("task_replay", { taskId: old.id }, { as: "person", callId: "once" });
    const { taskId } = await replay();
    expect(await replay()).toMatchObject({ taskId, replayOf: old.id, caller: "ann", request: "Do it" });
    expect(await hub.host.nextTurn()).toMatchObject({
      sessionID,
      content: { taskId, parts: [{ text: "Do it" }] },
    });
    expect(await ann.get({ id: taskId })).toMatchObject({
      contextId: old.contextId,
      metadata: { replayOf: old.id },
    });
    expect(await hub.user("task_list", { open: true })).toMatchObject({
      tasks: [{ taskId, status: "submitted" }],
      total: 1,
    });
    expect(await hub.user("task_list", { open: false })).toMatchObject({
      tasks: [{ taskId: old.id, state: "canceled" }],
    });
  });

  it("is told the latest tasks when the id is wrong", async () => {
    const { hub, task } = await working();
    await expect(hub.user("task_status", { taskId: "task-x" })).rejects.toThrow(
      `The latest are: ${task.id}.`,
    );
  });
});
