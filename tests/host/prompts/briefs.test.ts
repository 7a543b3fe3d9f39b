import { expect, test } from "vitest";
import { describeBrief, describeFollowUp } from "../../../src/host/prompts/briefs.ts";
import { DONE, UNCHANGED } from "../../machines/samples.ts";
import { implementing, reviewing } from "../../machines/world.ts";

test("an implementer that changed nothing may leave it so, or give up", () => {
  const world = implementing({ results: [["lane.merge", UNCHANGED]] });
  world.says("implementer", DONE);

  expect(describeFollowUp(world.promptOf("implementer").followUp)).toMatch(
    /If none needs to, that is a good result.*\[TEAM_BLOCKER\].*Invent no edit/,
  );
});

test("an implementer whose work fails a check may give up", () => {
  const world = implementing();
  world.host.failing = ["npm test"];
  world.says("implementer", DONE);

  expect(describeBrief(world.promptOf("implementer").brief)).toMatch(/If a check is wrong.*\[TEAM_BLOCKER\]/);
});

test("a long diff is listed with its sizes, its base commit and the number of files that are left out", () => {
  const { brief } = reviewing().promptOf("reviewer");
  const text = describeBrief({ ...brief, changes: { ...brief.changes, fileCount: 600 } });

  expect(text).toContain("`git diff -- <path>`: your HEAD is the base commit, base.");
  expect(text).toContain("> - modified sum.js (+1 -1)\n> - and 599 more");
});

test("in place, the reviewer is sent to the patch, and to no commit that its git lacks", () => {
  const text = describeBrief(reviewing({ isolation: "none" }).promptOf("reviewer").brief);

  expect(text).toContain("Read it in /changes.patch. `git diff` here is not the same change.");
});

test("a traceback that several tests share is told once, and each test keeps its name, its own frame and its error", () => {
  const shared = [
    "  File cache.py, line 9",
    "    store()",
    "  File disk.py, line 3",
    "    open(path)",
    "KeyError: 1",
  ];
  const failures = ["get", "set", "pop"].map((name) => ({
    name: `test_${name}`,
    message: ["Traceback:", `  File test_cache.py, in test_${name}`, ...shared].join("\n"),
  }));
  const failedChecks = [{ command: "pytest", status: "failed", output: "", tests: {}, failures }];
  const brief = { kind: "rework", task: "Fix it.", steps: [], findings: [], failedChecks };

  const text = describeBrief({ ...brief, locked: { files: ["test_cache.py"], failures } });

  expect(text.match(/disk\.py/g)).toHaveLength(1);
  expect(text).toMatch(
    /- test_pop\n.*Traceback:\n.*in test_pop\n.*cache\.py, line 9\n.*\[as above\]\n.*KeyError: 1/,
  );
});
