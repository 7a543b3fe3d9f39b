import { expect, test } from "vitest";
import { nodesOf } from "../../../src/machines/workflow/routes.ts";
import { workflowFrom } from "../../simulation/workflows.ts";

const editors = { building: { kind: "implement" }, documenting: { kind: "implement" } };

test.each([
  ["where a failed check goes", { testing: { kind: "check", on: { failed: "building" } } }, "building"],
  [
    "to the last implementer if a failed check ends the run",
    { testing: { kind: "check", on: { failed: "failed" } } },
    "documenting",
  ],
  ["to the last implementer if nothing checks", {}, "documenting"],
])("work that fails in the landing goes %s", (_, rest, expected) => {
  const added = nodesOf(workflowFrom({ ...editors, ...rest })).filter(
    ({ stage }) => !(stage.name in { ...editors, ...rest }),
  );
  const targets = added.flatMap(({ edges }) =>
    edges.filter(({ spendsRound }) => spendsRound).map(({ target }) => target),
  );

  expect(new Set(targets)).toEqual(new Set([expected]));
});
