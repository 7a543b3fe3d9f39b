// Generated repositories, for what a project's size costs a run.
import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import type { Sandbox } from "../../src/cli/demo/sandbox.ts";
import type { Registry } from "./registry.ts";
import { writeFiles } from "./write-files.ts";

const TEST_FILES = 20;
const TESTS_EACH = 10;
const TEST_MS = 42;

export async function runIn({ env }: Sandbox, cwd: string, command: string): Promise<void> {
  await promisify(execFile)("sh", ["-c", command], { cwd, env, maxBuffer: 2 ** 26 });
}

/** A module with its test file. Each test keeps a processor busy for a while. */
export function featureFiles(name: string, { dependency = "", tests = 1 } = {}): Record<string, string> {
  const cases = Array.from(
    { length: tests },
    (_, at) => `test("${name} doubles ${at}", () => {
  for (const end = Date.now() + ${TEST_MS}; Date.now() < end; ) assert.equal(double(${at}), ${at * 2});
});
`,
  );
  return {
    [`src/${name}.js`]: `${dependency && `import "${dependency}";\n`}export const double = (value) => value * 2;\n`,
    [`test/${name}.test.js`]: `import assert from "node:assert/strict";
import { test } from "node:test";
import { double } from "../src/${name}.js";

${cases.join("\n")}`,
  };
}

/** 400 packages, installed as the user would have them, 500 files, and a suite of 200 tests that takes about 10 s. */
export async function createRealistic(sandbox: Sandbox, { url, dependencies }: Registry): Promise<string> {
  const directory = join(sandbox.root, "realistic");
  const scripts = { test: "node --test --test-concurrency=1" };
  writeFiles(sandbox.env.HOME ?? "", { ".npmrc": `registry=${url}\naudit=false\nfund=false\n` });
  writeFiles(directory, {
    ".gitignore": "node_modules/\n",
    "package.json": JSON.stringify({ name: "realistic", type: "module", scripts, dependencies }, null, 2),
    ...sourceFiles(500 - 2 * TEST_FILES),
  });
  for (const [at, dependency] of Object.keys(dependencies).slice(0, TEST_FILES).entries())
    writeFiles(directory, featureFiles(`feature-${at}`, { dependency, tests: TESTS_EACH }));
  await runIn(sandbox, directory, `npm install && ${commitAll}`);
  return directory;
}

/** That many files, no dependencies, and one quick test. */
export async function createLarge(sandbox: Sandbox, files: number): Promise<string> {
  const directory = join(sandbox.root, "large");
  writeFiles(directory, {
    "package.json": JSON.stringify({ name: "large", type: "module", scripts: { test: "node --test test/" } }),
    ...featureFiles("feature"),
    ...sourceFiles(files),
  });
  await runIn(sandbox, directory, commitAll);
  return directory;
}

/** Packed, as a clone is. */
const commitAll =
  "git init --quiet && git add --all && git -c gc.auto=0 commit --quiet -m Begin && git gc --quiet";

function sourceFiles(count: number): Record<string, string> {
  return Object.fromEntries(
    Array.from({ length: count }, (_, at) => [
      `packages/${Math.floor(at / 1000)}/${Math.floor(at / 25) % 40}/module-${at}.js`,
      Array.from({ length: 40 }, (_, line) => `export const value${line} = ${at};\n`).join(""),
    ]),
  );
}
