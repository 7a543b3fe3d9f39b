import { expect, test, vi } from "vitest";
import { systemClock } from "../../../src/contract/clock.ts";
import { Activity } from "../../../src/host/sessions/activity.ts";
import { deliver } from "../../../src/host/sessions/delivery.ts";

test.each([
  [undefined, "deferred", []],
  ["waiting", "finished", ["first key"]],
])("after a crash, a message read back as %s that meets a busy session is %s", async (found, kind, keys) => {
  const activity = new Activity(systemClock);
  const runtime = { session: async (id) => ({ id }), readBack: async () => found, postNotice: vi.fn() };
  activity.take("ses_1", { type: "busy" });

  const { outcome } = await deliver(
    { runtime, activity, clock: systemClock },
    {
      sessionID: "ses_1",
      key: "first key",
      again: true,
      queued: { wakes: false, content: { kind: "notice" } },
      signal: new AbortController().signal,
      compose: async () => ({ text: "Hello." }),
      tell: () => activity.take("ses_1", { type: "idle", graceMs: 0, stoppedByUser: false }),
    },
  );

  expect([outcome.kind, runtime.postNotice.mock.calls.map(([, { key }]) => key)]).toEqual([kind, keys]);
});
