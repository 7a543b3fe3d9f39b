import { realpathSync, symlinkSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import which from "which";
import { messages, names, project, statuses } from "../../host/checks/project.ts";
import { contents } from "../../host/workspace/sandbox.ts";
import { lacks } from "../../rig/programs.ts";

test.skipIf(lacks("jest"))(
  "jest is read to its end, and coverage that is too low is a failure of its own",
  async () => {
    const { run, cwd } = project({
      "package.json": JSON.stringify({
        scripts: { test: "NODE_OPTIONS=--no-warnings jest --bail -i --no-cache" },
        jest: { coverageThreshold: { global: { functions: 100 } } },
      }),
      "lib.js": "exports.unused = () => {};",
      "a.test.js": `require("./lib"); describe("sum", () => { it.each([1, 2])("of %i", (n) => expect(n).toBe(2)); it.skip("later", () => {}); });`,
      "b.test.js": "require('./gone');",
    });
    symlinkSync(join(realpathSync(which.sync("jest")), "../../.."), join(cwd, "node_modules"));
    const checked = await run("npm test -- --coverage");
    expect(statuses(checked)).toEqual({
      "a.test.js > sum > of 1": "failed",
      "a.test.js > sum > of 2": "passed",
      "a.test.js > sum > later": "skipped",
      "b.test.js": "failed",
    });
    expect(messages(checked)["a.test.js > sum > of 1"]).toContain("Expected: 2");
    expect(names(checked.errors)).toEqual([expect.stringMatching(/threshold/)]);
  },
);

test.skipIf(lacks("mocha"))("mocha is read to its end", async () => {
  const checked = await project({
    "test/a.js": `describe("sum", () => { it("fails", () => { throw new Error("wrong") }); it("adds", () => {}); it("later"); });
      describe("db", () => { before(() => { throw new Error("down") }); it("reads", () => {}); });`,
  }).run("mocha --bail");
  expect(statuses(checked)).toEqual({
    "test/a.js > sum > fails": "failed",
    "test/a.js > sum > adds": "passed",
    "test/a.js > sum > later": "skipped",
    "test/a.js > db": "failed",
  });
  expect(checked.errors).toEqual([]);
});

const python = {
  "tests/test_a.py": `import pytest
class TestSum:
    @pytest.mark.parametrize("n", [1, 2])
    def test_of(self, n): assert n == 2
@pytest.mark.skip
def test_later(): pass
`,
  "tests/test_b.py": "import gone",
};

test.skipIf(lacks("pytest"))(
  "pytest is read to its end behind make, and still writes its own report",
  async () => {
    const { run, cwd } = project({
      ...python,
      "pytest.ini": "[pytest]\naddopts = --junitxml=own.xml",
      Makefile: "test:\n\tPYTHONPATH=src pytest -x -q\n\ttouch later",
    });
    const checked = await run("make test");
    expect(statuses(checked)).toEqual({
      "tests/test_a.py > TestSum > test_of[1]": "failed",
      "tests/test_a.py > TestSum > test_of[2]": "passed",
      "tests/test_a.py > test_later": "skipped",
      "tests/test_b.py": "failed",
    });
    expect(messages(checked)).toEqual({
      "tests/test_a.py > TestSum > test_of[1]": "assert 1 == 2\ntests/test_a.py:4",
      "tests/test_b.py": expect.stringContaining("No module named 'gone'"),
    });
    expect(contents(cwd)).toMatchObject({ "own.xml": expect.stringContaining("<testcase"), later: "" });
  },
);

test.skipIf(lacks("pytest"))("a pytest that cannot find the plugin is read from its report", async () => {
  const checked = await project(python).run("PYTHONPATH=src python3 -m pytest");
  expect(checked.result.tests).toEqual({ passed: 1, failed: 2, skipped: 1 });
  expect(checked.errors).toEqual([]);
});

test.skipIf(lacks("go"))(
  "go's tests are read, and its output and other commands stay as they are",
  async () => {
    const { run } = project(
      {
        "go.mod": "module app\ngo 1.19",
        "a/a_test.go": `package a
import "testing"
func TestSum(t *testing.T) {
  t.Run("one", func(t *testing.T) { t.Parallel(); t.Error("wrong sum") })
  t.Run("two", func(t *testing.T) { t.Parallel(); t.Log("chatter") })
}
func TestLater(t *testing.T) { t.Skip() }`,
        "b/b_test.go": "package b\nvar x = gone",
        "c/c_test.go": 'package c\nimport ("os"; "testing")\nfunc TestExit(t *testing.T) { os.Exit(3) }',
      },
      { GOCACHE: join(homedir(), ".cache/go-build"), GOFLAGS: "-vet=off" },
    );
    for (const flag of ["-json", "-failfast"]) {
      const checked = await run(`go test ${flag} $(go list ./...)`);
      expect(statuses(checked)).toEqual({
        "app/a > TestSum > one": "failed",
        "app/a > TestSum > two": "passed",
        "app/a > TestLater": "skipped",
        "app/b": "failed",
        "app/c > TestExit": "failed",
      });
      expect(messages(checked)).toMatchObject({
        "app/a > TestSum > one": "a_test.go:4: wrong sum",
        "app/b": expect.stringContaining("undefined: gone"),
      });
      expect(checked.errors).toEqual([]);
      if (flag === "-json") continue;
      expect(checked.result.output).toMatch(/--- FAIL: TestSum\/one.*\n +a_test.go:4: wrong sum/);
      expect(checked.result.output).not.toMatch(/chatter|=== RUN|"Action"/);
    }
  },
);

test.skipIf(lacks("cargo"))(
  "cargo's tests are read in every target, and a build error is one failure",
  async () => {
    const { run, compare } = project(
      {
        "Cargo.toml": '[package]\nname = "app"\nversion = "0.1.0"\nedition = "2021"',
        "src/lib.rs": `/// \`\`\`\n/// assert_eq!(app::one(), 1);\n/// \`\`\`\npub fn one() -> i32 { 1 }
        #[cfg(test)] mod tests {
          #[test] fn fails() { assert_eq!(1, 2) }
          #[test] #[should_panic] fn panics() { panic!() }
          #[test] #[ignore] fn later() {}
        }`,
        "tests/crash.rs": `#[test] fn a_passes() {} #[test] fn aborts() { std::process::abort() }
        #[test] fn exits() { std::process::exit(3) } #[test] fn fails() { panic!("late") } #[test] fn passes() {}`,
        "tests/only.rs": "#[test] fn aborts() { std::process::abort() }",
      },
      { RUSTUP_HOME: process.env.RUSTUP_HOME ?? join(homedir(), ".rustup") },
    );
    const checked = await run("cargo test -q");
    expect(statuses(checked)).toMatchObject({
      "app (src/lib.rs) > tests > fails": "failed",
      "app (src/lib.rs) > tests > panics": "passed",
      "app (src/lib.rs) > tests > later": "skipped",
      "tests/crash.rs > a_passes": "passed",
      "tests/crash.rs > aborts": "failed",
      "tests/crash.rs > exits": "failed",
      "tests/crash.rs > fails": "failed",
      "tests/crash.rs > passes": "passed",
      "tests/only.rs > aborts": "failed",
      "app (doc tests) > src/lib.rs > one": "passed",
    });
    expect(messages(checked)["app (src/lib.rs) > tests > fails"]).toContain("left: 1");
    expect(checked.errors).toEqual([]);

    const { comparison } = await compare("cargo test --lib", {
      "src/lib.rs": "pub fn one() -> i32 { gone }",
    });
    expect(comparison.missing).toEqual([]);
    expect(comparison.newFailures[0].name).toContain("cannot find value `gone`");
  },
);
