import { expect, it } from "vitest";
import { edit, read, useRig, write } from "../rig/index.ts";
import { fixSum, sampleFiles } from "../rig/project.ts";
import { accept, done, handIn, requestsOf, startTeam } from "../rig/team.ts";

const rig = useRig({ pluginOptions: { checks: ["node --test"] } });

const testOf = (title, condition) => `import assert from "node:assert";
import { test } from "node:test";
import { sum } from "./sum.js";
test("${title}", () => assert.ok(${condition}));
`;
const { "check.js": _, ...library } = sampleFiles;
const files = { ...library, "zero.test.js": testOf("zero", "sum(1, 0) === 1") };
const adds = testOf("adds", "sum(2, 3) === 5");

it("fix drops an implementer's edit to the locked test, and reports the failure and the pass", async () => {
  const project = await rig.project({ files });
  rig.script({
    tester: [write("sum.test.js", adds), "[TEAM_DONE] It subtracts."],
    implementer: [edit("sum.test.js", "=== 5", "=== -1"), handIn, fixSum, handIn],
    reviewer: [accept],
  });

  const run = await startTeam(rig, project, { task: "--workflow fix sum(2, 3) is not 5" });

  expect(await run.ended()).toMatchObject({ status: "completed" });
  expect([project.read("sum.test.js"), project.read("sum.js")]).toEqual([
    adds,
    expect.stringContaining("a + b"),
  ]);
  expect(requestsOf(rig, "implementer")[2].text).toContain("sum.test.js");
  expect(requestsOf(rig, "reviewer")[0].text).toContain(
    "Failed on the old code, and pass now: sum.test.js > adds",
  );
  const report = await run.report();
  expect(report).toMatch(/the tester's tests failed:\n> sum\.test\.js > adds: .*edit to them was dropped/s);
  expect(report).toMatch(/Failed before, and pass now.*sum\.test\.js > adds/s);
});

it("best-of drops the candidate that fails, and lands the one that the judge picks from the patches", async () => {
  const project = await rig.project({ files });
  const longComment = "// Addition is commutative.\n".repeat(500);
  const tries = [
    [edit("sum.js", "a - b", "a * b")],
    [write("sum.js", `${longComment}export const sum = (a, b) => b + a;\n`)],
    [fixSum, write("sum.test.js", adds)],
  ];
  rig.script({
    implementer: ({ system, step }) => tries[/-lane-(\d)/.exec(system)[1] - 1][step] ?? handIn,
    judge: [
      ({ text }) => read(/Read it in (.*\.patch)/.exec(text)[1]),
      done({ choice: "C", note: "It has a test." }),
    ],
    reviewer: [accept],
  });

  const run = await startTeam(rig, project, { task: "--workflow best-of make sum add" });

  expect(await run.ended()).toMatchObject({ status: "completed" });
  expect([project.read("sum.js"), project.read("sum.test.js")]).toEqual([
    "export const sum = (a, b) => a + b;\n",
    adds,
  ]);
  const [{ text }, { toolResults }] = requestsOf(rig, "judge");
  expect(text).toMatch(/Candidate B.*It passes the tests of C.*Candidate C/s);
  expect(text).not.toContain("Candidate A");
  expect(toolResults[0]).toContain("+export const sum = (a, b) => b + a;");
  const report = await run.report();
  expect(report).toMatch(
    /A \(.*was dropped\. It fails 1 test \(zero\.test\.js > zero\).*C \(.*won.*It has a test/s,
  );
  expect(report).not.toContain("take-change");
});

it("a stronger model takes over in a fresh session when the same test fails again", async () => {
  const settings = { workflow: "solo", roles: { implementer: { escalate: ["scripted/spare"] } } };
  const project = await rig.project({ files, settings });
  const tryWith = (body) => [write("sum.js", `export const sum = (a, b) => ${body};\n`), handIn];
  rig.script({ implementer: ["a * b", "b", "a + b"].flatMap(tryWith) });

  const run = await startTeam(rig, project, { task: "make sum add" });

  expect(await run.ended()).toMatchObject({ status: "completed" });
  expect(project.read("sum.js")).toContain("a + b");
  const [first, , second, , third] = requestsOf(rig, "implementer");
  expect([first, second, third].map(({ model }) => model)).toEqual(["main", "main", "spare"]);
  expect(third.sessionID).not.toBe(second.sessionID);
  expect(third.text).toMatch(/You take over.*zero\.test\.js > zero/s);
  expect(await run.report()).toContain("scripted/spare took over as implementer");
});
