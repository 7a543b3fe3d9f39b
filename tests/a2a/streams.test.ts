import { once } from "node:events";
import { connect } from "node:net";
import { describe, expect, it, onTestFinished } from "vitest";
import { eventually } from "../rig/eventually.ts";
import { reaches, startHub } from "./hub.ts";
import { bindings, message, STATECHART, story } from "./peer.ts";

async function streaming(options = {}) {
  const hub = await startHub();
  const stream = await hub.peer().stream("SendStreamingMessage", { message: message() }, options);
  return { hub, stream, task: stream.frames[0].task, turn: await hub.host.nextTurn() };
}

it("shows all subscribers one order, whoever hangs up", async () => {
  const { hub, stream, task, turn } = await streaming();
  const [leaver, ...others] = await Promise.all(
    ["JSONRPC", ...bindings].map((binding) => hub.peer(binding).stream("SubscribeToTask", { id: task.id })),
  );
  await turn.start();
  leaver.hangUp();
  const text = "0123456789".repeat(8);
  await Promise.all([...[...text].map((digit, offset) => turn.write(offset, digit)), turn.finish(text)]);

  const seen = (await stream.all()).slice(1);
  expect(seen).toHaveLength(83);
  for (const other of others) {
    expect((await other.all()).slice(1)).toEqual(seen);
    expect(other.ids.slice(1)).toEqual(stream.ids.slice(1));
  }
});

describe.each(bindings)("over %s, Last-Event-ID", (binding) => {
  it("resumes with the task as it was and all that was missed, after its end and a restart", async () => {
    const { hub, stream, task, turn } = await streaming();
    await Promise.all([turn.start(), turn.write(0, "One ")]);
    await stream.next();
    await stream.next();
    stream.hangUp();
    await Promise.all([turn.write(4, "two"), turn.finish("One two")]);
    await hub.restart();

    const resume = (id) =>
      hub.peer(binding).stream("SubscribeToTask", { id: task.id }, { headers: { "last-event-id": id } });
    const resumed = await resume(stream.ids.at(-1));
    expect(story(await resumed.all())).toEqual(["task WORKING", "+two", "+|", "COMPLETED"]);
    expect(resumed.frames[0].task.artifacts[0].parts).toEqual([{ text: "One " }]);
    expect(story(await (await resume(resumed.ids.at(-1))).all())).toEqual(["task COMPLETED"]);
    // The last chunk and the status come from one transition, and a reader may lose the stream between them.
    expect(story(await (await resume(resumed.ids.at(-3))).all()).slice(1)).toEqual(["+|", "COMPLETED"]);
  });
});

it("buffers next to nothing for a reader that does not read, and the task goes on", async () => {
  const hub = await startHub();
  const task = await hub.peer().start();
  const responses = [];
  hub.app.server.on("request", (_, response) => responses.push(response));
  const socket = connect(new URL(hub.url).port, "127.0.0.1");
  onTestFinished(() => void socket.destroy());
  socket.write(
    `GET /a2a/rest/tasks/${task.id}:subscribe HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer ${hub.token}\r\n\r\n`,
  );
  await once(socket, "readable");

  const turn = await hub.host.nextTurn();
  const chunk = "x".repeat(2 ** 19);
  await Promise.all([
    ...Array.from({ length: 24 }, (_, index) => turn.write(index * chunk.length, chunk)),
    turn.finish("Short"),
  ]);
  await reaches(hub.peer(), task, "COMPLETED");
  const [response] = responses;
  await eventually(() => response.writableNeedDrain);
  expect(response.writableLength).toBeLessThan(2 * chunk.length);
  socket.destroy();
  await once(response, "close");
});

it("ends a stream when the caller must answer, and keeps one that is opened then", async () => {
  const { hub, stream, task, turn } = await streaming();
  await turn.progress({ kind: "waiting", on: "question", requestId: "q", what: "Which file?" });
  expect(story(await stream.all())).toEqual(["task SUBMITTED", "INPUT_REQUIRED"]);
  const watcher = await hub.peer().stream("SubscribeToTask", { id: task.id });
  await hub.peer().call("CancelTask", task);
  expect(story(await watcher.all())).toEqual(["task INPUT_REQUIRED", "CANCELED"]);
});

it("outlasts a wait for a permission, and shows the chart's state to a caller that asks", async () => {
  const { stream, turn } = await streaming({ headers: { "a2a-extensions": STATECHART } });
  await turn.progress({ kind: "waiting", on: "permission", requestId: "p", what: "bash" });
  await Promise.all([turn.progress({ kind: "active" }), turn.finish("Done")]);
  expect(story(await stream.all())).toEqual([
    "task SUBMITTED",
    "AUTH_REQUIRED",
    "WORKING",
    "=Done|",
    "COMPLETED",
  ]);
  expect(stream.frames.flatMap(({ statusUpdate }) => statusUpdate?.metadata[STATECHART].value ?? [])).toEqual(
    [{ blocker: "awaitingPerson" }, { progress: "working" }, "done"],
  );
});
