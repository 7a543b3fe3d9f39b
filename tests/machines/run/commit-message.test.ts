import { expect, test } from "vitest";
import { describeBrief } from "../../../src/host/prompts/briefs.ts";
import { commitMessageOf } from "../../../src/machines/run/commit-message.ts";
import { readSignal } from "../../../src/machines/signals/read-signal.ts";
import { Host } from "../host.ts";
import { ACCEPT, HOOK_REFUSED, HOOK_REWROTE, UNCHANGED } from "../samples.ts";
import { implementing, reviewing } from "../world.ts";

const handIn = (fields) => `[TEAM_DONE] ${JSON.stringify(fields)}`;
const accept = (commit) => `${ACCEPT.slice(0, -1)}, "commit": "${commit}"}`;
const messages = (world) => world.asked("workspace.land").map(({ message }) => message);

function inRepository(options = {}) {
  const workspace = new Host().resultOf({
    type: "workspace.open",
    input: { runId: "run-1", project: "/project" },
  });
  const results = [["workspace.open", { ...workspace, recentSubjects: ["feat: add sum"] }]];
  return implementing({ land: "commit", results, ...options });
}

test.each([
  ["please fix the sum, e.g. for 0. It is wrong.", ["Add sum"], "Fix the sum, e.g. for 0"],
  ["Fix the sum", ["feat(a): b", "docs: c", "Merge"], "fix: the sum"],
  ["Add a flag.", ["feat: b"], "feat: add a flag"],
  ["fix(sum): carry", ["feat: b"], "fix(sum): carry"],
  ["\n# Rename things\nand more", ["add sum"], "rename things"],
  ["getUser throws", [], "getUser throws"],
  [`Do ${"something ".repeat(20)}`, [], `Do${" something".repeat(7)}`],
])("the task %j gives a subject in the style of %j", (task, recentSubjects, subject) => {
  expect(commitMessageOf({ task, workspace: { recentSubjects } })).toBe(subject);
});

test("a message that no worker gave has the amendments in its body, in short lines", () => {
  const amendments = [{ text: "No\u0000changeset" }, { text: "word ".repeat(20) }];

  expect(commitMessageOf({ task: "Fix the sum", amendments })).toBe(
    `Fix the sum\n\nAmended: No changeset\n\nAmended:${" word".repeat(12)}\nword${" word".repeat(7)}`,
  );
});

test.each([
  ["Fix it\nBecause.\u0000", "Fix it\n\nBecause."],
  [{ subject: "Fix it", body: "Because." }, "Fix it\n\nBecause."],
  ["3f9a1c2", undefined],
  ["none", undefined],
  [true, undefined],
])("the field commit: %j is read as %j", (commit, message) => {
  expect(readSignal(handIn({ commit }), "work").signal.commit).toBe(message);
});

test("workers see the repository's subjects, and the reviewer may improve the implementer's message", () => {
  const world = inRepository();
  expect(describeBrief(world.promptOf("implementer").brief)).toContain("> - feat: add sum");
  world.says("implementer", handIn({ commit: "fix: it" }));
  expect(describeBrief(world.promptOf("reviewer").brief)).toContain("> fix: it");
  world.says("reviewer", accept("fix: carry in sum"));
  expect(messages(world)).toEqual(["fix: carry in sum"]);
  expect(world.report).toContain("committed as c0ffee1 on the branch main");
});

test("after a hook's refusal the implementer may give only a new message, which the reviewer cannot replace", () => {
  const world = inRepository();
  world.willAnswer("workspace.land", HOOK_REFUSED);
  world.says("implementer", handIn({}));
  world.says("reviewer", accept("Bad"));
  expect(describeBrief(world.promptOf("implementer").brief)).toMatch(
    /hooks refused.*git hook run pre-commit.*> Bad/s,
  );
  world.willAnswer("lane.merge", UNCHANGED);
  world.says("implementer", handIn({ commit: "fix: good" }));
  world.says("reviewer", accept("Bad"));
  expect([messages(world), world.run.round]).toEqual([["Bad", "fix: good"], 1]);
});

test("what a hook rewrote is checked and reviewed, at no round, and only twice", () => {
  const world = reviewing({ land: "commit" });
  const checked = world.asked("checks.run").length;
  world.willAnswer("workspace.land", HOOK_REWROTE, HOOK_REWROTE);
  for (const _ of [1, 2, 3]) world.says("reviewer", ACCEPT);
  expect(world.asked("workspace.land").map(({ takesRewrites }) => takesRewrites)).toEqual([
    true,
    true,
    false,
  ]);
  expect([world.asked("checks.run").length - checked, world.run.round]).toEqual([2, 0]);
  expect(world.report).toContain("Your commit hooks rewrote some of it");
});

test("a user can waive a hook once the rounds are used", () => {
  const world = reviewing({ land: "commit", maxRounds: 0 });
  world.willAnswer("workspace.land", HOOK_REFUSED);
  world.says("reviewer", ACCEPT);
  expect(world.attention[0].reason).toContain("git hook run pre-commit");
  world.intervene("waive");
  expect(world.asked("workspace.land").at(-1).checks.waived).toEqual(["git hook run pre-commit"]);
  expect(world.state).toBe("final-acceptance-pass");
});

test("no commit is made before the confirmation, or after one that was canceled", () => {
  const world = reviewing({ land: "commit", confirm: true, slow: ["workspace.confirm"] });
  world.says("reviewer", ACCEPT);
  world.intervene("cancel");
  world.answer("workspace.confirm", new Error("Stopped."));
  expect([world.asked("workspace.commit"), world.report]).toEqual([
    [],
    expect.stringContaining("was not committed"),
  ]);
});
