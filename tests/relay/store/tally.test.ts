import { expect, it } from "vitest";
import { pruneTask } from "../../../src/relay/retention/pruning.ts";
import { startHub } from "../../a2a/hub.ts";

it("keeps the lists' totals exact as tasks come, move, are undone and are pruned", async () => {
  const hub = await startHub();
  const { engine } = hub.relay;
  const ann = await hub.named("ann");
  const size = async (peer, filter = {}) => (await peer.call("ListTasks", filter)).totalSize;
  const total = async (open) => (await hub.user("task_list", { open })).total;
  const totals = () =>
    Promise.all([
      size(hub.peer()),
      size(ann),
      size(ann, { status: "TASK_STATE_CANCELED" }),
      total(true),
      total(false),
    ]);

  const first = await ann.start();
  expect(await totals()).toEqual([1, 1, 0, 1, 0]);
  await Promise.all([ann.start(), hub.peer().start(), ann.call("CancelTask", first)]);
  expect(await totals()).toEqual([3, 2, 1, 2, 1]);

  const undone = engine.transact(async ({ db }) => {
    await db.task.deleteMany();
    throw new Error("Undone");
  });
  await expect(undone).rejects.toThrow("Undone");
  expect(await totals()).toEqual([3, 2, 1, 2, 1]);

  await expect
    .poll(() => engine.transact((tx) => pruneTask(tx, first.id)).then(totals), { timeout: 10_000 })
    .toEqual([2, 1, 0, 2, 0]);
});
