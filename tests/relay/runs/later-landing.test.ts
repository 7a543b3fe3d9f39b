import { expect, test } from "vitest";
import { ACCEPT, DONE, PLAN } from "../../machines/samples.ts";
import { expectRefusal, startHub } from "./team.ts";

const COLLIDED = { status: "collided", files: ["sum.js"], branch: "team/fix", command: "git take-change" };
const ON_BRANCH = { status: "on_branch", branch: "team/fix", command: "git merge team/fix" };

/** A hub whose run was accepted, and whose landing gave this result. */
async function accepted(landing, settings = {}) {
  const hub = await startHub();
  hub.results["workspace.land"] = landing;
  await hub.create(settings);
  await hub.says("planner", PLAN);
  await hub.says("implementer", DONE);
  await hub.says("reviewer", ACCEPT);
  hub.results["workspace.land"] = undefined;
  return {
    hub,
    status: (runId) => hub.user("team_status", { runId, detail: true }),
    find: (which = {}) => hub.user("run_find_change", which, { project: "/project" }),
    land: (runId, { today = {}, ...landing } = {}, request = {}) =>
      hub.create(today, { runId, task: "Other", landing: { parentRunId: "run-1", ...landing }, ...request }),
  };
}

test("a later landing needs no worker, and its parent then shows as applied and cannot land again", async () => {
  const { status, find, land } = await accepted(COLLIDED);
  expect(await find()).toMatchObject({ runId: "run-1", outcome: "not_applied" });

  await land("run-2", { today: { checks: ["true"] } });

  expect(await status("run-2")).toMatchObject({
    task: "Fix the failing test",
    outcome: "applied",
    workers: [],
    checks: [{ command: "npm test", status: "passed" }],
    detail: { parentRunId: "run-1" },
  });
  const parent = await status("run-1");
  expect(parent).toMatchObject({ outcome: "applied", detail: { landedBy: "run-2", windingDown: false } });
  expect(parent.detail.report).toContain("run-2 has since applied its change");
  await expectRefusal(find({ runId: "run-1" }), "CONFLICT", /run-2 has taken over/);
  await expectRefusal(land("run-3"), "CONFLICT", /run-2 has taken over/);
  await expectRefusal(find(), "CONFLICT", /applied to your files already|has taken over/);
});

test.each([
  ["collided", COLLIDED, "resolve"],
  ["went to a branch", ON_BRANCH, "hand_over"],
])(
  "only the follow-up of a collision has an implementer resolve the next one: it %s",
  async (_, landing, ifCollided) => {
    const { hub } = await accepted(landing);
    hub.results["workspace.open"] = (input) => ({
      ...hub.host.resultOf({ type: "workspace.open", input }),
      carried: { files: [], fileCount: 1, affectChecks: [], patchFile: "/changes.patch" },
    });
    await hub.create({}, { runId: "run-2", task: "Go on", follows: "run-1" });
    await hub.says("planner", PLAN, "run-2");
    await hub.says("implementer", DONE, "run-2");
    await hub.says("reviewer", ACCEPT, "run-2");

    const asked = hub.effects.filter(({ type }) => type === "workspace.land");
    expect(asked.map(({ input }) => input.ifCollided)).toEqual(["hand_over", ifCollided]);
  },
);

test("only one landing goes at a time, and one that is canceled leaves the change with its parent", async () => {
  const { hub, status, find, land } = await accepted(COLLIDED);
  hub.results["workspace.land"] = new Error("The disk is full.");
  await land("run-2");

  await expectRefusal(land("run-3"), "CONFLICT", /run-2 is already landing/);
  await hub.user("team_intervene", { runId: "run-2", action: "cancel" });

  expect((await find()).detail.report).toMatch(/^Not applied.*team-relay land run-1/s);
  hub.results["workspace.land"] = undefined;
  await land("run-3");
  expect((await status("run-1")).outcome).toBe("applied");
});

test("a landing that is not applied either holds the change, and the first run's name leads to it", async () => {
  const { hub, status, find, land } = await accepted(COLLIDED);
  hub.results["workspace.land"] = { status: "postponed", reason: "Not now.", command: "git take-change" };
  await land("run-2");

  expect([(await find()).runId, (await find({ runId: "run-1" })).runId]).toEqual(["run-2", "run-2"]);
  hub.results["workspace.land"] = undefined;
  await land("run-3", { parentRunId: "run-2" });

  expect(await status("run-1")).toMatchObject({ outcome: "applied", detail: { landedBy: "run-3" } });
});

test("a branch that was asked for can be applied, and is then kept", async () => {
  const { hub, status, find, land } = await accepted(ON_BRANCH, { land: "branch" });
  await expectRefusal(find({ as: "branch" }), "CONFLICT", /on the branch team\/fix already/);

  await land("run-2");

  expect((await status("run-2")).outcome).toBe("applied");
  const context = async (id) => (await hub.relay.engine.actor(id)).snapshot.context;
  expect([(await context("run-2")).settings.land, (await context("run-1")).removal.force]).toEqual([
    "apply",
    false,
  ]);
});

test("a user who has turned `confirm` off since gets no confirmation", async () => {
  const { hub, status, land } = await accepted(COLLIDED, { confirm: true });
  hub.results["workspace.confirm"] = new Error("It must not run.");

  await land("run-2", { today: { confirm: false } });

  expect((await status("run-2")).detail.report).toContain("left out: `confirm` is off");
});

test("work that is still going, canceled, dropped or of another project is refused", async () => {
  const { hub, find, land } = await accepted(COLLIDED);
  await expectRefusal(land("run-2", {}, { project: "/other" }), "CONFLICT", /was made for \/project/);
  const findFrom = (project) => hub.user("run_find_change", {}, { project });
  expect((await findFrom("/project/src")).runId).toBe("run-1");
  await expectRefusal(findFrom("/project-2"), "NOT_FOUND", /No change waits/);
  await hub.create({}, { runId: "run-3" });
  await expectRefusal(find({ runId: "run-3" }), "CONFLICT", /still going/);
  await hub.user("team_intervene", { runId: "run-3", action: "cancel" });
  await expectRefusal(find({ runId: "run-3" }), "CONFLICT", /was canceled, and only accepted work/);
  await hub.user("team_cleanup", { runId: "run-1", force: true });
  await expectRefusal(land("run-2"), "CONFLICT", /dropped by a cleanup/);
});
