import { expect, onTestFinished, test } from "vitest";
import { mockGitHub } from "../host/forge/github.ts";
import { testsAll } from "../rig/extent.ts";
import { temporaryFolder } from "../rig/files.ts";
import { eventually, fixSum, useRig, write } from "../rig/index.ts";
import { kill, processesOf } from "../rig/processes.ts";
import { handIn } from "../rig/team.ts";

// No OpenCode is open.
const rig = useRig({ plugin: false });

const task = ["--land", "pr", "Fix the sum"];
const queued = [
  ["queue", "add", ...task],
  ["queue", "run"],
];

test.each([["run", [["run", ...task]]], ...(testsAll ? [["queue run", queued]] : [])])(
  "failed CI is followed up after `%s` has opened the pull request and exited",
  async (_, commands) => {
    const backgroundHosts = () => processesOf(rig.env, "host");
    onTestFinished(() => Promise.all(backgroundHosts().map(kill)));
    const settings = { workflow: "solo", checks: ["true"], pullRequests: { pollEvery: "1s", followUps: 1 } };
    const project = await rig.project({ settings });
    const env = { ...rig.env };
    const github = await mockGitHub({ top: temporaryFolder(), env, git: project.git });
    rig.script({ implementer: [fixSum, handIn, write("NOTES.md", "It adds.\n"), handIn] });

    const results = [];
    for (const command of commands) results.push(await rig.cli(command, { cwd: project.dir, env }));

    expect(results.at(-1)).toMatchObject({
      code: 0,
      stderr: expect.stringContaining("stays in the background"),
    });
    const [pull] = github.pulls;
    const first = github.tipOf(pull.branch);
    github.statuses.push({ state: "failure", context: "docs", description: "There are no notes." });
    await eventually(() => github.tipOf(pull.branch) !== first, { what: "the follow-up's push" });
    expect(github.git("show", `${pull.branch}:NOTES.md`)).toBe("It adds.");

    // The status still fails, and the pull request has had its one follow-up.
    await eventually(() => backgroundHosts().length === 0, {
      what: "the OpenCode in the background to exit",
    });
  },
);
