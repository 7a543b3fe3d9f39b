import { expect, onTestFinished, test, vi } from "vitest";
import { Location } from "../../../src/plugin/v2/location.ts";

test("a directory that OpenCode loads without the plugin is lost before the call fails", async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const list = vi.fn(async () => {});
  const loaded = { context: { location: { directory: "/project" }, agent: { list } } };
  const location = new Location(loaded);
  const order = [];
  location.onLost = () => order.push("lost");
  location.detach(loaded);

  const calls = [1, 2].map(() => location.load().catch(({ code }) => order.push(code)));
  await vi.runAllTimersAsync();
  await Promise.all(calls);

  expect(order).toEqual(["lost", "OPENCODE_FAILED", "OPENCODE_FAILED"]);
  expect(list).toHaveBeenCalledOnce();
});
