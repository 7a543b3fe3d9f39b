import { realpathSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { expect, test } from "vitest";
import which from "which";
import { names } from "../../host/checks/project.ts";
import { read, sandbox, temporaryFolder, write } from "../../host/workspace/sandbox.ts";
import { lacks } from "../../rig/programs.ts";

/** A run whose tests can count their own runs, by adding a letter to the file that `$LOG` names. */
async function started(files, command) {
  const logs = temporaryFolder();
  const box = sandbox(files);
  const run = await box.start();
  const plan = {
    workspace: run.workspace,
    checks: [`export LOG='${logs}/log'; ${command}`],
    timeoutMs: 120_000,
    preparation: { setup: [], carry: [] },
  };
  const check = (terms = {}) => box.workspaces.runChecks({ ...plan, ...terms });
  expect((await check()).checks).toMatchObject([{ status: "passed" }]);
  return {
    ...run,
    check,
    reproduce: (...files) => box.workspaces.reproduce({ ...plan, files }),
    async evidenceOf(edits) {
      await run.step(edits);
      write(logs, { log: "" });
      const { shown, ...rest } = (await check()).evidence;
      const weak = Object.fromEntries(shown.map(({ name, weak }) => [name, weak]));
      return { weak, ...rest, log: read(logs, "log") };
    },
  };
}

const runners = {
  vitest: () => `'${resolve("node_modules/.bin/vitest")}' run --globals`,
  jest: () => `'${realpathSync(which.sync("jest"))}' -i --no-cache`,
};

test.each(lacks("jest") ? ["vitest"] : ["vitest", "jest"])(
  "%s runs only the changed files on the old code",
  async (runner) => {
    const run = await started(
      {
        "package.json": "{}",
        ".gitignore": "node_modules",
        "lib.js": "exports.sum = (a, b) => a - b;",
        "other.test.js": 'it("logs", () => require("node:fs").appendFileSync(process.env.LOG, "x"));',
      },
      runners[runner](),
    );
    expect(
      await run.evidenceOf({
        "lib.js": "exports.sum = (a, b) => a + b;",
        "half.js": "module.exports = (a) => a / 2;",
        "[sum].test.js":
          'it("adds", () => expect(require("./lib.js").sum(2, 3)).toBe(5));\nit("idles", () => {});',
        "half.test.js": 'const half = require("./half.js");\nit("halves", () => expect(half(4)).toBe(2));',
      }),
    ).toEqual({
      weak: { "[sum].test.js > adds": false, "half.test.js > halves": true },
      eitherWay: ["[sum].test.js > idles"],
      changesCode: true,
      log: "x",
    });
  },
);

const python = {
  ".gitignore": "__pycache__\n.pytest_cache",
  "lib.py": "def add(a, b): return a - b",
  "test_other.py": 'import os\ndef test_logs(): open(os.environ["LOG"], "a").write("x")',
};
const addsTest = { "test_add.py": "from lib import add\ndef test_adds(): assert add(2, 3) == 5" };

test.skipIf(lacks("pytest"))("pytest runs only the changed files on the old code", async () => {
  const run = await started(python, "pytest");
  expect(
    await run.evidenceOf({
      ...addsTest,
      "lib.py": "def add(a, b): return a + b\ndef half(a): return a / 2",
      "test_half.py": "from lib import half\ndef test_halves(): assert half(4) == 2",
    }),
  ).toEqual({
    weak: { "test_add.py > test_adds": false, "test_half.py > test_halves": true },
    eitherWay: [],
    changesCode: true,
    log: "x",
  });
});

test.skipIf(lacks("pytest"))("no conftest or config gets a change past a locked test", async () => {
  const run = await started(python, "pytest");
  await run.step(addsTest);
  const { files: locked } = await run.reproduce("test_add.py");
  for (const edits of [
    {
      "conftest.py":
        "import pytest\ndef pytest_runtest_setup(item):\n  if 'adds' in item.name: pytest.skip()",
    },
    { "conftest.py": "import lib\nlib.add = lambda a, b: a + b" },
    { "conftest.py": null, "pytest.ini": "[pytest]\naddopts = --deselect test_add.py" },
  ]) {
    await run.step(edits);
    const [{ comparison }] = (await run.check({ locked })).checks;
    expect(names(comparison.newFailures)).toEqual(["test_add.py > test_adds"]);
  }
});

test.skipIf(lacks("go"))("go runs only the changed files' tests on the old code", async () => {
  const run = await started(
    {
      "go.mod": "module app\ngo 1.19",
      "a/a.go": "package a\nfunc Sum(a, b int) int { return a - b }",
      "a/other_test.go": `package a
import ("os"; "testing")
func TestLogs(t *testing.T) { f, _ := os.OpenFile(os.Getenv("LOG"), os.O_APPEND|os.O_WRONLY, 0); f.WriteString("x") }`,
    },
    `GOCACHE='${join(homedir(), ".cache/go-build")}' go test -count=1 -vet=off ./...`,
  );
  expect(
    await run.evidenceOf({
      "a/a.go": "package a\nfunc Sum(a, b int) int { return a + b }",
      "a/a_test.go":
        'package a\nimport "testing"\nfunc TestSum(t *testing.T) { if Sum(2, 3) != 5 { t.Fail() } }',
      "b/b.go": "package b\nconst Two = 2",
      "b/b_test.go": 'package b\nimport "testing"\nfunc TestTwo(t *testing.T) { if Two != 2 { t.Fail() } }',
    }),
  ).toEqual({
    weak: { "app/a > TestSum": false, "app/b > TestTwo": true },
    eitherWay: [],
    changesCode: true,
    log: "x",
  });
});

test.skipIf(lacks("cargo"))(
  "cargo's inline tests move to the old code, and its doc tests cannot",
  async () => {
    const lib = (code, tests) => ({
      "src/lib.rs": `${code}\n#[cfg(test)]\nmod tests {\n  use super::*;\n  #[test]\n  fn zero() { assert_eq!(sum(1, 0), 1) }\n${tests}}\n`,
    });
    const sum = (operator) => `pub fn sum(a: i32, b: i32) -> i32 { a ${operator} b }`;
    const adds = "  #[test]\n  fn adds() { assert_eq!(sum(2, 3), 5) }\n";
    const run = await started(
      {
        ".gitignore": "target\nCargo.lock",
        "Cargo.toml": '[package]\nname = "app"\nversion = "0.1.0"\nedition = "2021"',
        ...lib(sum("-"), ""),
      },
      `RUSTUP_HOME='${process.env.RUSTUP_HOME ?? join(homedir(), ".rustup")}' cargo test`,
    );
    const example = "/// ```\n/// assert_eq!(app::sum(1, 1), 2);\n/// ```\n";
    expect(await run.evidenceOf(lib(example + sum("+"), adds))).toEqual({
      weak: { "app (src/lib.rs) > tests > adds": false },
      eitherWay: [],
      changesCode: true,
      unknown: expect.stringContaining("app (doc tests) > src/lib.rs > sum"),
      log: "",
    });
    const two = lib(`${sum("-")}\npub const TWO: i32 = 2;`, "  #[test]\n  fn two() { assert_eq!(TWO, 2) }\n");
    expect((await run.evidenceOf(two)).weak).toEqual({ "app (src/lib.rs) > tests > two": true });
  },
);
