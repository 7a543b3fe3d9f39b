import { expect, test } from "vitest";
import { check, evaluate, repositoryWithFix, tableIn } from "../repository.ts";

test("with a reviewer who passes everything, both workflows accept the real fix, and only fix refuses a comment", async () => {
  const { folder, env, commit, root } = repositoryWithFix();
  commit("Add a constant", { "two.js": "module.exports = 3;\n" });
  const fix = commit("Make it 2", {
    "two.js": "module.exports = 2;\n",
    "two.test.js": 'require("node:assert").equal(require("./two.js"), 2);\n',
  });
  const flags = ["--gate", "--check", check, "--skip-unusable"];

  const { code, stdout, stderr } = await evaluate([folder, fix, root, ...flags], env);

  expect(code, stderr).toBe(0);
  expect(stdout).toContain(`Skipped: ${root} has no parent`);
  expect(stdout).toContain("half of the fix: cannot be made from this commit");
  expect(tableIn(stdout), stdout).toEqual([
    ["change", "handed in", "team accepts", "fix accepts"],
    ["the real fix", "1", "1", "1"],
    ["only a comment, which the tests can tell", "1", "1", "0"],
  ]);
}, 300_000);
