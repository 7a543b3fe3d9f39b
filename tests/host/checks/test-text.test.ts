import { expect, test } from "vitest";
import { earlierFailures } from "../../../src/host/checks/earlier-failures.ts";
import { lostTests, testsCutShort } from "../../../src/host/checks/test-text.ts";

test.each([
  ["a.test.js", 'it("adds", () => {});', "", "adds"],
  ["a.test.js", 'it("adds", () => {});', 'it.skip("adds", () => {});', "adds"],
  ["test_a.py", "def test_adds():\n  pass", "@pytest.mark.skip\ndef test_adds():\n  pass", "test_adds"],
  ["ATest.java", "@Test\nvoid adds() {}", "@Disabled\n@Test\nvoid adds() {}", "adds"],
  ["a_spec.rb", 'it "adds" do\nend', undefined, "adds"],
  ["test/a.bats", '@test "adds" {\n}', "# later", "adds"],
])("a test that %s deletes or skips is lost: %#", (path, before, after, title) => {
  expect(lostTests([{ path, before, after }])).toEqual([`${path} > ${title}`]);
});

test("a moved test, a moved script and a deleted helper or fixture are no loss", () => {
  const moved = (from, to, text) => [
    { path: from, before: text, after: undefined },
    { path: to, before: undefined, after: text },
  ];
  const deleted = ["test/helpers.js", "test/input.json"].map((path) => ({
    path,
    before: "1",
    after: undefined,
  }));
  const revisions = [
    ...moved("a.test.js", "b.test.js", 'it("adds", f);'),
    ...moved("test/a.sh", "test/b.sh", "true"),
  ];
  expect(lostTests([...revisions, ...deleted])).toEqual([]);
});

test.each([
  [true, 'test("a", (t) => {\n    return t.end();\n  t.ok(x);\n});'],
  [true, 'it("a", () => {\n  const x = f();\n  return;\n  // why\n  expect(x).toBe(1);\n});'],
  [true, "class T:\n    def test_a(self):\n        return\n        assert x"],
  [true, "func TestA(t *testing.T) {\n    return\n\tcheck(t)\n}"],
  [false, 'it("a", () => {\n  if (onWindows)\n    return;\n  expect(x).toBe(1);\n});'],
  [false, 'it("a", () => {\n  return promise\n    .then(check);\n});\nafter(close);'],
  [false, 'it("a", () => {\n  return run();\n  function run() {}\n});'],
  [false, "def test_a():\n    def inner():\n        return 1\n    assert inner()\n    return\n\nx = 1"],
])("whether a test is cut short is %s for: %s", (isCut, after) => {
  expect(testsCutShort({ path: "a", before: "", after })).toHaveLength(Number(isCut));
  expect(testsCutShort({ path: "a", before: after, after })).toEqual([]);
});

test.each([
  ["earlier", "one()", 2, 1],
  ["later", "one()", 4, 0],
  ["earlier in a loop", "for x in xs: one()", 2, 0],
])("an old failure that now comes %s is judged by that", async (_, first, line, count) => {
  const side = (above, at) => ({
    run: {
      tests: [
        { name: "t.py > test_a", status: "failed", message: `t.py:${above.length + at}: AssertionError` },
      ],
    },
    read: async () => `${above}def test_a():\n  ${first}\n  two()\n  three()`,
  });
  expect(await earlierFailures(side("\n\n\n", line), side("", 3))).toHaveLength(count);
});
