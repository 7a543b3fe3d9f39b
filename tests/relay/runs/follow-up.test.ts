import { expect, test } from "vitest";
import { ACCEPT, DONE, REJECT } from "../../machines/samples.ts";
import { expectRefusal, startImplementing } from "./team.ts";

const earlierOf = (hub, runId) => hub.turnOf("planner", runId).letter.content.brief.earlier;

test("a follow-up is told the amended task and the last findings, and a chain keeps its tasks in order", async () => {
  const hub = await startImplementing({ maxRounds: 0 });
  await hub.user("team_intervene", { action: "amend", note: "Keep the old name" });
  await hub.says("implementer", DONE);
  await hub.says("reviewer", REJECT);
  await hub.user("team_intervene", { action: "cancel" });

  await hub.create({}, { runId: "run-2", task: "Go on", follows: "run-1" });
  expect(earlierOf(hub, "run-2")).toMatchObject({ outcome: "canceled", findings: ["Handle zero."] });

  await hub.user("team_intervene", { action: "cancel" });
  await hub.create({}, { runId: "run-3", follows: "run-2" });
  expect(earlierOf(hub, "run-3").tasks).toEqual([
    "Fix the failing test\n\nAmended: Keep the old name",
    "Go on",
  ]);
});

test("a run is followed up only in its own project, and is delivered in the same way", async () => {
  const hub = await startImplementing({ land: "branch" });
  await hub.user("team_intervene", { action: "cancel" });

  expect(await hub.user("run_find_followed")).toMatchObject({ runId: "run-1", land: "branch" });
  const elsewhere = hub.create({}, { runId: "run-2", follows: "run-1", project: "/other" });
  await expectRefusal(elsewhere, "CONFLICT", /was made for \/project/);
});

test("an amendment that cannot be taken says why, and what to do", async () => {
  const hub = await startImplementing();
  const amend = (details) => hub.user("team_intervene", { action: "amend", ...details });

  await expectRefusal(amend({ note: " \n" }), "INVALID_INPUT", /empty|blank/);
  await expectRefusal(amend({ note: "Mind this", targetAlias: "implementer" }), "INVALID_INPUT", /use nudge/);
  for (let count = 0; count < 20; count++) await amend({ note: `Change ${count}` });
  await expectRefusal(amend({ note: "One more" }), "LIMIT_EXCEEDED", /team-follow/);
});

test("an amendment of a finished run points to a follow-up", async () => {
  const hub = await startImplementing();
  await hub.says("implementer", DONE);
  await hub.says("reviewer", ACCEPT);

  const late = hub.user("team_intervene", { action: "amend", note: "Also this" });
  await expectRefusal(late, "CONFLICT", /is over.*team-relay follow run-1/);
});
