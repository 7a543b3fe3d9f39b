import assert from "node:assert/strict";
import { findHome } from "../../src/contract/home.ts";
import type { Caller } from "../../src/contract/operations/operation.ts";
import type { Driver } from "../../tests/rig/drivers/driver.ts";
import type { Finding, Row } from "../row.ts";
import { interleave, timed } from "../sampling.ts";
import { a2aClient } from "../stage/a2a-client.ts";
import { multiplyHistory, type Originals } from "../stage/history.ts";
import { endHub, type Hub, openHome, startHub } from "../stage/home.ts";
import { type Scope, withScope } from "../stage/scope.ts";
import { connectHost } from "../stage/simulated-host.ts";
import { createRun } from "../stage/simulated-run.ts";
import { until } from "../stage/waiting.ts";

const WARM_UP_ROUNDS = 20;
const user = { as: "person" } as const;
const as = (sessionID: string): Caller => ({ as: "model", sessionID });

/** Two hubs, one with ten times the history, get the same calls one at a time. */
export const largeStore: Row = async ({ scope, driver, samples = 41 }) => {
  const small = await callsOnHistory(scope, driver, 10_000);
  const large = await callsOnHistory(scope, driver, 100_000);
  const findings: Finding[] = [];
  for (const what of Object.keys(small) as Measured[]) {
    const arms = { baseline: () => timed(small[what]), samples: () => timed(large[what]) };
    await interleave(WARM_UP_ROUNDS, arms);
    findings.push({
      what,
      unit: "ms",
      ...(await interleave(samples, arms)),
      target: { on: "ratio", atMost: 1.3 },
    });
  }
  return findings;
};

type Measured =
  | "status: team_status"
  | "status: GetTask, of a task that is not in memory"
  | "list: ListTasks"
  | "list: task_list"
  | "list: run_list"
  | "list: room_list"
  | "list: message_list"
  | "send: SendMessage"
  | "send: room_send";

async function callsOnHistory(
  scope: Scope,
  driver: Driver,
  count: number,
): Promise<Record<Measured, () => Promise<unknown>>> {
  const sandbox = openHome(scope, driver);
  const originals = await withScope(async (first) => writeOriginals(first, await startHub(sandbox)));
  await endHub(sandbox);
  const taskIds = multiplyHistory(findHome(sandbox.env).database, count, originals);

  const hub = await startHub(sandbox);
  // It leaves new tasks waiting, so that work on one call does not fall into the time of the next.
  await connectHost(scope, hub, "history", { pace: () => new Promise(() => {}) });
  const a2a = a2aClient(scope, hub);
  const { runId, threadId, sender } = originals;
  assert.equal((await hub.call("task_list", { limit: 1 }, user)).total, count);
  let asked = 0;

  return {
    "status: team_status": () => hub.call("team_status", { runId }, user),
    "status: GetTask, of a task that is not in memory": () =>
      a2a.get(taskIds[asked++ % taskIds.length] ?? ""),
    "list: ListTasks": () => a2a.call("ListTasks", {}),
    "list: task_list": () => hub.call("task_list", {}, user),
    "list: run_list": () => hub.call("run_list", {}, user),
    "list: room_list": () => hub.call("room_list", {}, user),
    async "list: message_list"() {
      const { messages } = await hub.call("message_list", { threadId, afterSeq: count - 50 }, as(sender));
      assert.equal(messages.length, 50);
    },
    "send: SendMessage": () => a2a.send(),
    "send: room_send": () => hub.call("room_send", { message: "One more." }, as(sender)),
  };
}

/** One accepted run, one completed task and one message, all by way of the hub. */
async function writeOriginals(
  scope: Scope,
  hub: Hub,
): Promise<Originals & { runId: string; threadId: string; sender: string }> {
  const host = await connectHost(scope, hub, "history");
  const runId = await createRun(hub, host);
  await until("the run", async () => (await hub.call("team_status", { runId }, user)).status === "completed");

  const [sender, recipient] = [await host.openSession(), await host.openSession()];
  const { roomCode } = await hub.call("room_create", {}, as(sender));
  await hub.call("room_join", { roomCode }, as(recipient));
  const { threadId } = await hub.call("room_send", { message: "A line of talk. ".repeat(10) }, as(sender));

  const messageId = crypto.randomUUID();
  const { id: taskId, contextId } = await a2aClient(scope, hub).send(messageId);
  const { sessionID = "" } = await until("the task", async () => {
    const task = await hub.call("task_status", { taskId }, user);
    return task.status === "completed" && task;
  });
  const uuids = [taskId, contextId, messageId, sessionID].map((id) => id.slice(-messageId.length));
  return { uuids, roomCode, runId, threadId, sender };
}
