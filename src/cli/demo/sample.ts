import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { messageOf, RelayError } from "../../contract/errors.ts";
import type { Sandbox } from "./sandbox.ts";

export const sampleTask = "Fix the failing test of median()";

const files = {
  "package.json": `${JSON.stringify({ name: "median", type: "module", scripts: { test: "node --test" } }, null, 2)}\n`,
  "median.js": `export function median(values) {
  const sorted = values.sort();
  const middle = Math.floor(sorted.length / 2);
  if (sorted.length % 2 === 1) return sorted[middle];
  return (sorted[middle - 1] + sorted[middle]) / 2;
}
`,
  "median.test.js": `import assert from "node:assert/strict";
import { test } from "node:test";
import { median } from "./median.js";

test("finds the middle of numbers with different lengths", () => {
  assert.equal(median([10, 2, 9]), 9);
});
`,
};

/** A git repository whose one test fails, since `sort()` compares numbers as text. Returns its path. */
export function createSample({ root, env }: Sandbox): string {
  const directory = join(root, "median");
  mkdirSync(directory);
  for (const [name, content] of Object.entries(files)) writeFileSync(join(directory, name), content);
  try {
    for (const args of [["init"], ["add", "--all"], ["commit", "--message=Add median"]])
      execFileSync("git", args, { cwd: directory, env, stdio: "pipe" });
  } catch (cause) {
    const message = `git could not make the sample repository (${messageOf(cause)}). Is git on PATH?`;
    throw new RelayError("INTERNAL", message, { cause });
  }
  return directory;
}

/** Runs the sample's test, and says how that went. */
export function trySample({ env }: Sandbox, directory: string): string {
  const { status, stdout } = spawnSync("node", ["--test"], { cwd: directory, env, encoding: "utf8" });
  const comparison = /\d+ !== \d+/.exec(stdout)?.[0];
  return `Before the run, the sample's test exits with ${status}${comparison ? `: ${comparison}` : ""}.`;
}
