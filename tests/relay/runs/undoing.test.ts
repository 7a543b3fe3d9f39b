import { expect, test } from "vitest";
import { describeBrief } from "../../../src/host/prompts/briefs.ts";
import { ACCEPT, DONE, PLAN } from "../../machines/samples.ts";
import { expectRefusal, startHub } from "./team.ts";

/** A hub whose run-1 was accepted. */
async function accepted(settings = {}, results = {}) {
  const hub = await startHub();
  Object.assign(hub.results, results);
  await hub.create(settings);
  await hub.says("planner", PLAN);
  await hub.says("implementer", DONE);
  await hub.says("reviewer", ACCEPT);
  const status = (runId) => hub.user("team_status", { runId, detail: true });
  const start =
    (more) =>
    async (runId, which = {}) => {
      const parent = await hub.user("run_find_change", { ...which, ...more }, { project: "/project" });
      await hub.create({}, { runId, landing: { parentRunId: parent.runId, as: which.as, ...more } });
      return status(runId);
    };
  const outcomes = (...ids) => Promise.all(ids.map(async (id) => (await status(id)).outcome));
  const [undo, land] = [start({ undo: true }), start({})];
  return { hub, status, outcomes, undo, land };
}

test("a change goes out and in again, always under its first name, and with no worker", async () => {
  const { status, outcomes, undo, land } = await accepted();

  expect(await undo("run-2")).toMatchObject({
    outcome: "undone",
    workers: [],
    detail: { parentRunId: "run-1", windingDown: false, report: expect.stringContaining("(1 file): sum.js") },
  });
  expect(await status("run-1")).toMatchObject({ outcome: "undone", detail: { undoneBy: "run-2" } });
  await expectRefusal(undo("run-3", { runId: "run-1" }), "CONFLICT", /undone already/);
  await expectRefusal(undo("run-3", { runId: "run-2" }), "CONFLICT", /itself an undo/);
  await expectRefusal(undo("run-3"), "NOT_FOUND", /nothing to undo/);

  await land("run-3");
  expect(await outcomes("run-1", "run-3")).toEqual(["applied", "applied"]);
  expect((await undo("run-4", { runId: "run-1" })).detail.parentRunId).toBe("run-3");
  expect(await outcomes("run-1", "run-3")).toEqual(["undone", "undone"]);
  await land("run-5", { runId: "run-1" });
  expect(await outcomes("run-1", "run-3", "run-5")).toEqual(["applied", "applied", "applied"]);
});

test("an undo that is refused or canceled leaves the change applied, and only one goes at a time", async () => {
  const { hub, outcomes, undo, land } = await accepted();
  hub.results["workspace.undo"] = { status: "refused", reason: "Later edits overlap in sum.js." };
  expect((await undo("run-2")).detail.report).toMatch(/failed: Undo: .*\nLater edits overlap in sum\.js\.$/);

  hub.results["workspace.undo"] = new Error("The disk is full.");
  await undo("run-3");
  await expectRefusal(undo("run-4"), "CONFLICT", /run-3 is already undoing/);
  await expectRefusal(land("run-4", { runId: "run-1", as: "commit" }), "CONFLICT", /run-3 is undoing/);
  await hub.user("team_intervene", { runId: "run-3", action: "cancel" });

  expect(await outcomes("run-1", "run-2", "run-3")).toEqual(["applied", "failed", "canceled"]);
});

test("an applied change is committed later, once, and can then be undone", async () => {
  const { hub, outcomes, undo, land } = await accepted();
  await expectRefusal(land("run-2"), "CONFLICT", /add `--as commit`/);

  await land("run-2", { as: "commit" });

  expect((await hub.relay.engine.actor("run-2")).snapshot.context.parent.inFiles).toBe(true);
  expect(await outcomes("run-1", "run-2")).toEqual(["committed", "committed"]);
  await expectRefusal(land("run-3", { as: "commit" }), "CONFLICT", /committed already/);
  await undo("run-3");
  expect(await outcomes("run-1")).toEqual(["undone"]);
});

test("a commit that could not be made says why, and `land` tries again", async () => {
  const failed = { status: "not_committed", reason: "Git could not sign the commit." };
  const { hub, status, outcomes, land } = await accepted({ land: "commit" }, { "workspace.commit": failed });
  expect(await status("run-1")).toMatchObject({
    outcome: "not_committed",
    nextStep: expect.stringContaining("could not sign"),
    detail: { commitMessage: "Fix the failing test" },
  });
  hub.results["workspace.commit"] = undefined;
  await land("run-2");
  expect(await outcomes("run-1")).toEqual(["committed"]);
});

test("a branch is not undone, and a model undoes nothing by itself", async () => {
  const onBranch = { status: "on_branch", branch: "team/fix", command: "git merge team/fix" };
  const { hub, undo } = await accepted({ land: "branch" }, { "workspace.land": onBranch });
  await expectRefusal(undo("run-2", { runId: "run-1" }), "CONFLICT", /went to the branch team\/fix/);
  await expectRefusal(hub.manager("team_intervene", { action: "undo" }), "NEEDS_PERSON", /Only a user/);
});

test.each([
  ["its undo", "run-2", "undone"],
  ["the landing that put it back", "run-3", "committed"],
])(
  "a follow-up of %s goes on from the run itself, and is delivered as that was",
  async (_, last, outcome) => {
    const { hub, undo, land } = await accepted({ land: "commit" });
    await undo("run-2");
    if (last === "run-3") await land("run-3");

    expect(await hub.user("run_find_followed")).toMatchObject({ runId: "run-1", land: "commit" });
    await hub.create({}, { runId: "run-4", follows: last });
    const { brief } = hub.turnOf("planner", "run-4").letter.content;
    expect(brief.earlier).toMatchObject({ runId: "run-1", tasks: ["Fix the failing test"], outcome });
    expect(describeBrief(brief).includes("taken its change out")).toBe(outcome === "undone");
  },
);
