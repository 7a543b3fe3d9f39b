import { expect, test } from "vitest";
import { systemClock } from "../../../src/contract/clock.ts";
import { deliverContained } from "../../../src/host/sandbox/contained-delivery.ts";
import { maskOf } from "../../../src/host/secrets/mask.ts";
import { Activity } from "../../../src/host/sessions/activity.ts";

test("a key of the user's that has no known form is masked in a provider's failure", async () => {
  const failure = { kind: "unknown", confidence: "low", details: "Nobody knows sesame-open here" };
  const record = { replies: [], failure, isLatest: true };
  const context = {
    clock: systemClock,
    activity: new Activity(systemClock),
    containment: { mask: async () => maskOf([{ PROXY_KEY: "sesame-open" }]) },
    runtime: { session: async (id) => ({ id }), readBack: async () => record },
  };
  const queued = { wakes: true, content: { kind: "task" } };

  const { outcome } = await deliverContained(context, { sessionID: "ses_1", again: true, queued, tell() {} });

  expect(outcome.failure.details).toBe("Nobody knows [masked] here");
});
