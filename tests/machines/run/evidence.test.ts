import { expect, test } from "vitest";
import { describeBrief } from "../../../src/host/prompts/briefs.ts";
import { ACCEPT, DONE } from "../samples.ts";
import { implementing } from "../world.ts";

function toldOf(evidence) {
  const world = implementing({ tests: {} });
  world.host.evidence = { shown: [], eitherWay: [], changesCode: true, ...evidence };
  world.says("implementer", DONE);
  const brief = describeBrief(world.promptOf("reviewer").brief);
  world.says("reviewer", ACCEPT);
  return { brief, report: world.report };
}

test("the reviewer and the report get the tests that show the change, the weaker ones, and those that pass either way", () => {
  const shown = ["adds", "carries"].map((name, index) => ({ name, message: "", weak: index === 1 }));
  for (const text of Object.values(toldOf({ shown, eitherWay: ["exists"] })))
    expect(text).toMatch(/pass now: "?adds"?\n.*load or compile.*: "?carries"?\n.*: "?exists/);
});

test.each([
  [{ eitherWay: ["exists"] }, true],
  [{ changesCode: false }, false],
  [{ unknown: "The setup failed on the old code." }, false],
])("with %j, saying that no test shows the change is %s", (evidence, isSaid) => {
  for (const text of Object.values(toldOf(evidence))) expect(/no test shows/i.test(text)).toBe(isSaid);
});
