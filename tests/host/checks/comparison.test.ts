import { spawnSync } from "node:child_process";
import { homedir } from "node:os";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import which from "which";
import { combine, differences } from "../../../src/host/checks/comparison.ts";
import { names, project, statuses } from "./project.ts";

const goProject = (tests) =>
  project(
    {
      "go.mod": "module app\ngo 1.19",
      "a.go": "package app\nconst limit = 1",
      "a_test.go": `package app\nimport ("os"; "testing")\nvar _ = os.Exit\n${tests}`,
    },
    { GOCACHE: join(homedir(), ".cache/go-build"), GOFLAGS: "-vet=off" },
  );

describe.skipIf(!which.sync("go", { nothrow: true }))("in Go", () => {
  test.each(["", "-json"])("a test that crashes hides none of those after it: go test %s", async (flag) => {
    const checked = await goProject(`
      func TestFirst(t *testing.T) {}
      func TestWaits(t *testing.T) { t.Parallel() }
      func TestPanics(t *testing.T) { t.Run("deep", func(t *testing.T) { panic("old") }) }
      func TestExits(t *testing.T) { os.Exit(3) }
      func TestFails(t *testing.T) { t.Error("wrong") }
      func TestUnwanted(t *testing.T) {}
      func TestLast(t *testing.T) {}`).run(`go test ${flag} -run 'Test[^U]' ./...`);

    expect(statuses(checked)).toEqual({
      "app > TestFirst": "passed",
      "app > TestWaits": "passed",
      "app > TestPanics > deep": "failed",
      "app > TestExits": "failed",
      "app > TestFails": "failed",
      "app > TestLast": "passed",
    });
    expect(checked.errors).toEqual([]);
  });

  test("a table test that failed before may not fail in more rows", async () => {
    const { comparison } = await goProject(
      `func TestRows(t *testing.T) { for row := 0; row < 3; row++ { if row > limit { t.Errorf("row %d", row) } } }`,
    ).compare("go test", { "a.go": "package app\nconst limit = 0" });

    expect(comparison.newFailures).toEqual([
      { name: "app > TestRows", message: expect.stringMatching(/2 failures.*reported 1.*row 1/s) },
    ]);
  });
});

const hasSubtests = spawnSync("python3", ["-c", "import _pytest.subtests"]).status === 0;

test.skipIf(!hasSubtests)("a Python test that failed before may not fail in more subtests", async () => {
  const { comparison } = await project({
    "limit.txt": "1",
    "test_a.py": `import unittest
class Rows(unittest.TestCase):
    def test_all(self):
        for row in range(3):
            with self.subTest(row=row): self.assertLessEqual(row, int(open("limit.txt").read()))`,
  }).compare("python3 -m pytest", { "limit.txt": "0" });

  expect(comparison.newFailures).toEqual([
    { name: "test_a.py > Rows > test_all", message: expect.stringMatching(/2 failures.*row=1.*row=2/s) },
  ]);
});

test("an old failure stays old if as many cases fail or fewer, or if their number differs by itself", () => {
  const failing = (failedCases) => ({
    result: { status: "failed" },
    tests: [{ name: "rows", status: "failed", failedCases }],
    errors: [],
    flaky: [],
    unsteady: [],
  });
  const newFailures = (now, first, second) =>
    names(differences(failing(now), combine(failing(first), failing(second))).newFailures);

  expect([newFailures(1, 2, 2), newFailures(2, 2, 2), newFailures(3, 1, 2)].flat()).toEqual([]);
  expect(newFailures(3, 2, 2)).toEqual(["rows"]);
});
