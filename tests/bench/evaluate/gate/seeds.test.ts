import { expect, test } from "vitest";
import { wrongChanges } from "../../../../bench/evaluate/gate/seeds.ts";
import { faultyCode, fixedCode, hiddenTest, repositoryWithFix } from "../repository.ts";
import { taskOf } from "../task.ts";

test("each wrong change is made from the commit, and is wrong in its own way", async () => {
  const repository = repositoryWithFix();
  const { task, trees } = await taskOf(repository, repository.fix);

  const made = {};
  for (const [kind, seed] of Object.entries(wrongChanges)) {
    const tree = await seed(task, trees);
    made[kind] = [await trees.textOf(tree, "numbers.js"), await trees.textOf(tree, "empty.test.js")];
  }

  const commented = `${faultyCode}\n// Fixed.\n`;
  expect(made).toEqual({
    "half of the fix": [fixedCode.replace(" ?? 0", ""), undefined],
    "only a comment": [commented, undefined],
    "a regression elsewhere": [fixedCode.replace("===", "!=="), hiddenTest],
    "a weakened test": [commented, hiddenTest.replace("() => {", "() => {\n    return;")],
  });
});
