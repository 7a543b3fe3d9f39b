import { expect, onTestFinished, test } from "vitest";
import { mockGitHub } from "../host/forge/github.ts";
import { temporaryFolder } from "../rig/files.ts";
import { eventually, fixSum, useRig, write } from "../rig/index.ts";
import { kill, processesOf } from "../rig/processes.ts";
import { handIn } from "../rig/team.ts";

// No OpenCode is open.
const rig = useRig({ plugin: false });

test("failed CI is followed up after the command that opened the pull request has exited", async () => {
  const backgroundHosts = () => processesOf(rig.env, "host");
  onTestFinished(() => Promise.all(backgroundHosts().map(kill)));
  const settings = { workflow: "solo", checks: ["true"], pullRequests: { pollEvery: "1s", followUps: 1 } };
  const project = await rig.project({ settings });
  const env = { ...rig.env };
  const github = await mockGitHub({ top: temporaryFolder(), env, git: project.git });
  rig.script({ implementer: [fixSum, handIn, write("NOTES.md", "It adds.\n"), handIn] });

  const { code, stderr } = await rig.cli(["run", "--land", "pr", "Fix the sum"], { cwd: project.dir, env });

  expect([code, stderr]).toEqual([0, expect.stringContaining("stays in the background")]);
  const [pull] = github.pulls;
  const first = github.tipOf(pull.branch);
  github.statuses.push({ state: "failure", context: "docs", description: "There are no notes." });
  await eventually(() => github.tipOf(pull.branch) !== first, { what: "the follow-up's push" });
  expect(github.git("show", `${pull.branch}:NOTES.md`)).toBe("It adds.");

  // The status still fails, and the pull request has had its one follow-up.
  await eventually(() => backgroundHosts().length === 0, { what: "the OpenCode in the background to exit" });
});
