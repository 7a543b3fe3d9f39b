import { expect, test } from "vitest";
import {
  check,
  evaluate,
  faultyCode,
  fixedCode,
  message,
  repositoryWithFix,
  tableIn,
} from "../bench/evaluate/repository.ts";
import { hasBubblewrap } from "../rig/containment.ts";
import { calls, shell, useRig, write } from "../rig/index.ts";

const rig = useRig();

test("a past commit is replayed by a workflow and by a plain agent, and its hidden test judges both", async () => {
  const { folder, fix, git } = repositoryWithFix();
  rig.script({
    planner: '[TEAM_DONE] {"note": "Handle empty lists."}',
    implementer: [write("numbers.js", fixedCode), "[TEAM_DONE] Done."],
    reviewer: "[TEAM_BLOCKER] I cannot judge this.",
    other: [
      calls(
        write("numbers.js", `${faultyCode}// Fixed.\n`),
        shell(hasBubblewrap ? `touch '${folder}/stray'` : "true"),
      ),
      "Done.",
    ],
  });

  const { code, stdout, stderr } = await evaluate([folder, fix, "--check", check], rig.env);

  expect(code, stderr).toBe(0);
  expect(tableIn(stdout), stdout).toEqual([
    ["solved", "wrong accepted", "right refused", "cost", "time"],
    ["team", "0 of 1", "0", "1", "$0.0180, 4,400 tokens, 4 requests", expect.stringMatching(/^\d+ s$/)],
    [
      "plain agent",
      "0 of 1",
      "1",
      "0",
      "$0.0090, 2,200 tokens, 2 requests",
      expect.stringMatching(/^\d+ s$/),
    ],
  ]);
  const plain = rig.requests.find(({ role }) => role === "other");
  expect(plain.text).toBe(message);
  expect(plain.tools.filter((name) => /relay|subagent/.test(name))).toEqual([]);
  expect(git("status", "--porcelain", "--ignored")).toBe("");
  expect(rig.hub()).toBeUndefined();
});
