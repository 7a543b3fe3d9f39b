import { expect, test } from "vitest";
import { eventually, gate, useRig } from "../rig/index.ts";
import { isAlive, processesOf } from "../rig/processes.ts";
import { obedient } from "../rig/team.ts";

// The sandbox switches off the watcher with which the service follows its config.
const rig = useRig({ service: true, plugin: false, env: { OPENCODE_DISABLE_FILEWATCHER: undefined } });

const settings = { checks: ["node check.js"] };

test("install and uninstall reach a running service, and run and doctor leave it running", async () => {
  const project = await rig.project({ settings });
  const { pid } = await rig.opencode();
  const hasTeam = async () =>
    (await rig.request("GET", "/api/command", { directory: project.dir })).data.some(
      ({ name }) => name === "team",
    );
  await project.open();
  expect(await hasTeam()).toBe(false);

  await rig.cli(["install"]);
  await eventually(hasTeam);

  rig.script(obedient);
  for (const command of [["doctor"], ["run", "Fix the sum"]]) {
    const { code, stdout, stderr } = await rig.cli(command, { cwd: project.dir });
    expect(code, stdout + stderr).toBe(0);
  }
  expect(project.read("sum.js")).toContain("a + b");

  await rig.cli(["uninstall"]);
  await eventually(async () => !(await hasTeam()));
  expect(isAlive(pid)).toBe(true);
});

test.runIf(process.platform === "linux")(
  "the command's own OpenCode ends when the command is killed",
  async () => {
    const project = await rig.project({ settings });
    const atWork = gate();
    rig.script({ ...obedient, planner: [atWork] });
    const running = rig.cli(["run", "Fix the sum"], { cwd: project.dir });
    await atWork.reached();
    expect(processesOf(rig.env, "--stdio")).toHaveLength(1);

    running.child.kill("SIGKILL");

    await eventually(() => processesOf(rig.env, "--stdio").length === 0);
  },
);
