import { expect, test } from "vitest";
import { drivers, executableOf, translateReply } from "../rig/drivers/index.ts";
import { testsAll } from "../rig/extent.ts";
import { call, fixSum, gate, useRig } from "../rig/index.ts";
import { callHub, handIn, requestsOf } from "../rig/team.ts";

const rig = useRig({ opencode: 1, plugin: false });
const second = () => ({ env: { TEAM_RELAY_OPENCODE: executableOf(drivers[2]) } });

/** A run on OpenCode 1 whose implementer has edited a file and not yet handed in. */
async function pausedRun() {
  const project = await rig.project({
    settings: { workflow: "solo", checks: ["node check.js"] },
    config: { agent: { build: { permission: { bash: { "touch *": "ask" } } } } },
  });
  const atWork = gate();
  rig.script({ implementer: [fixSum, atWork] });
  const running = rig.cli(["run", "Fix the sum"], { cwd: project.dir });
  await atWork.reached();
  running.child.kill("SIGINT");
  const [runId] = /run-\w+/.exec((await running).stderr);
  return { project, runId };
}

// OpenCode 2 copies the sessions of OpenCode 1 once, at its first start, and drops their permission rules.

test("a run that continues on OpenCode 2 keeps the user's rules, its workers' limits and its work", async () => {
  const { project, runId } = await pausedRun();
  const touch = translateReply(drivers[2], call("bash", { command: "touch unasked", description: "Touch" }));
  rig.script({ implementer: () => (requestsOf(rig, "implementer").length === 3 ? touch : handIn) });

  const asking = await rig.cli(["resume", runId], second());

  expect(asking).toMatchObject({ code: 3, stderr: expect.stringContaining("touch unasked") });
  expect(requestsOf(rig, "implementer").at(-1).tools).not.toContain("relay_team_start");
  expect(await rig.cli(["resume", runId], second())).toMatchObject({ code: 0 });
  expect([project.read("sum.js").includes("a + b"), project.exists("unasked")]).toEqual([true, false]);
});

test.runIf(testsAll)(
  "a run whose sessions OpenCode 2 never got says how to go on, and OpenCode 1 finishes it",
  async () => {
    const { project, runId } = await pausedRun();
    rig.script({ implementer: [handIn] });

    const stuck = await rig.cli(["resume", runId], second());

    expect(stuck).toMatchObject({
      code: 3,
      stderr: expect.stringContaining("the OpenCode that started the run"),
    });
    await callHub(rig, "team_intervene", { runId, action: "retry" });
    expect(await rig.cli(["resume", runId])).toMatchObject({ code: 0 });
    expect(project.read("sum.js")).toContain("a + b");
  },
);
