import { expect, test } from "vitest";
import { BLOCKER } from "../../machines/samples.ts";
import { expectRefusal, startImplementing } from "./team.ts";

test("an intervention says whom it reached, and the same call twice acts once", async () => {
  const hub = await startImplementing();
  await hub.says("implementer", BLOCKER);
  const unblock = () =>
    hub.manager("team_intervene", { action: "Unblock", note: "SQLite." }, { callId: "call" });
  expect(await unblock()).toMatchObject({ action: "unblock", targetAlias: "implementer" });
  await unblock();
  expect((await hub.manager("team_status")).interventionOutcomes).toMatchObject([{ status: "acknowledged" }]);
});

test("a refusal names its cause and what would work, and costs no intervention", async () => {
  const hub = await startImplementing();
  const refusals = [
    [{ action: "retry", targetAlias: "tester" }, "NOT_FOUND", "planner, implementer, reviewer"],
    [{ action: "retry", model: "big" }, "INVALID_INPUT", "provider/model"],
    [{ action: "retry", model: "acme/big,acme/small" }, "INVALID_INPUT", "provider/model"],
    [{ action: "reassign", handoffTo: "reviewer" }, "INVALID_INPUT", "Leave out handoffTo"],
    [{ action: "resume" }, "CONFLICT", "for the run: pause, cancel"],
    [{ action: "waive" }, "CONFLICT", "waive does not apply"],
    [{ action: "fire" }, "INVALID_INPUT", "one of retry, reassign"],
  ];
  for (const [input, code, words] of refusals)
    await expectRefusal(hub.manager("team_intervene", input), code, words);

  const retry = () => hub.manager("team_intervene", { action: "retry" });
  for (const _ of [1, 2, 3]) await retry();
  await expectRefusal(retry(), "FORBIDDEN", "3 times since the user last spoke");
  await hub.manager("team_intervene", { action: "cancel" });
  await expectRefusal(retry(), "CONFLICT", "already over");
});

test("a retry takes any model that the settings would, such as one with a space in its name", async () => {
  const hub = await startImplementing();
  await hub.ends("implementer", { kind: "looped" });
  await hub.user("team_intervene", { action: "retry", model: "local/My Model" });
  expect(hub.turnOf("implementer").letter.as.model).toBe("local/My Model");
});

test("what is a user's call is refused to the manager with the command for it", async () => {
  const hub = await startImplementing({ approvePlan: true });
  await expectRefusal(
    hub.manager("team_intervene", { action: "approve" }),
    "NEEDS_PERSON",
    "intervene run-1 approve",
  );
  await hub.user("team_intervene", { action: "approve" });
  await hub.user("team_intervene", { action: "pause", targetAlias: "Implementer" });
  const resume = hub.manager("team_intervene", { action: "resume", targetAlias: "implementer" });
  await expectRefusal(resume, "NEEDS_PERSON", "intervene run-1 resume --target implementer");
});

test("a worker reads the status but cannot steer", async () => {
  const hub = await startImplementing();
  const worker = hub.model(hub.turnOf("implementer").sessionID);
  expect((await worker("team_status")).runId).toBe("run-1");
  for (const operation of ["team_intervene", "team_apply_policy"])
    await expectRefusal(worker(operation, { action: "cancel" }), "FORBIDDEN", "TEAM_BLOCKER");
  await expectRefusal(worker("team_cleanup", { force: true }), "FORBIDDEN", "Only the manager");
});

test("apply_policy carries out only what the status offers", async () => {
  const hub = await startImplementing();
  const apply = (action) => hub.manager("team_apply_policy", { action });
  await expectRefusal(apply("retry"), "CONFLICT", "It offers: nothing");
  await hub.ends("implementer", { kind: "looped" });
  await expectRefusal(apply("cancel"), "CONFLICT", "It offers: retry for implementer");
  await apply("retry");
  await hub.ends("implementer", { kind: "looped" });
  await apply("reassign");
  expect(hub.turnOf("implementer-2").letter.content.brief.kind).toBe("implement");
});
