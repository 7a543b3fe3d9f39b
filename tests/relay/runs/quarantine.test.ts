import { expect, test } from "vitest";
import { inboxId } from "../../../src/machines/inbox/inbox.ts";
import { expectRefusal, startImplementing } from "./team.ts";

test.each([
  ["worker", () => "run-1.implementer"],
  ["worker's inbox", (hub) => inboxId(hub.turnOf("implementer").sessionID)],
])("a run with a damaged %s says so, and can be canceled", async (_, idIn) => {
  const hub = await startImplementing();
  await hub.damage(idIn(hub));

  const { runs } = await hub.user("run_list");
  expect(runs[0].attentionItems).toMatchObject([{ kind: "fault", targetAlias: "implementer" }]);
  expect(runs[0].nextStep).toMatch(/quarantined.*`cancel`/);
  expect(runs[0].recommendedActions).toMatchObject([{ action: "cancel", targetAlias: undefined }]);
  expect((await hub.user("team_apply_policy", { action: "cancel" })).status).toBe("canceled");
});

test("a damaged run is named in the list, and closed only by force", async () => {
  const hub = await startImplementing();
  await hub.damage("run-1");

  expect(await hub.user("run_list", { open: true })).toEqual({ runs: [], setAside: ["run-1"], total: 1 });
  await expectRefusal(hub.user("team_cleanup"), "CONFLICT", "quarantined");
  expect((await hub.user("team_cleanup", { force: true })).note).toContain("only closed");
  expect((await hub.user("run_list", { open: true })).total).toBe(0);
});

test("the manager of a damaged run goes on as any other session", async () => {
  const hub = await startImplementing();
  await hub.damage("run-1");
  const sessionID = "ses_manager";

  await hub.report({ type: "person.typed", sessionID });
  expect(await hub.user("session_parts", { sessionID }, { as: "host" })).toEqual({ parts: [] });
  await hub.report({ type: "session.deleted", sessionID });
  expect(await hub.db.claim.findUnique({ where: { subject: sessionID } })).toMatchObject({ kind: "deleted" });
});
