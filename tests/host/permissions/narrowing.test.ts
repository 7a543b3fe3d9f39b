import fc from "fast-check";
import { expect, test } from "vitest";
import { actionFor } from "../../../src/host/permissions/matching.ts";
import { withinDenies } from "../../../src/host/permissions/narrowing.ts";

const rule = (permission, pattern, action) => ({ permission, pattern, action });
const after = (limits, own, options) => [
  ...limits,
  ...own.flatMap((each) => withinDenies(each, limits, options)),
];

test("an agent's own rule wins wherever the manager does not deny", () => {
  const manager = [
    rule("*", "*", "allow"),
    rule("bash", "git *", "deny"),
    rule("bash", "git status", "allow"),
  ];
  const rules = after(manager, [rule("bash", "*", "ask"), rule("bash", "ls *", "allow")]);

  const actions = ["cat x", "ls", "ls -l", "git push", "git status"].map((each) =>
    actionFor("bash", each, rules),
  );

  expect(actions).toEqual(["ask", "allow", "allow", "deny", "ask"]);
  expect(actionFor("edit", "x", rules)).toBe("allow");
});

test("no rules of an agent's own lift a deny of the manager's, or allow more than either does", () => {
  const text = (...units) => fc.string({ unit: fc.constantFrom(...units), maxLength: 4 });
  const rules = fc.array(
    fc.record({
      permission: fc.constantFrom("*", "bash", "edit", "b*", "*t"),
      pattern: text("a", "b", " ", "*", "*", "?"),
      action: fc.constantFrom("allow", "ask", "deny"),
    }),
    { maxLength: 5 },
  );
  const uses = fc.array(fc.tuple(fc.constantFrom("bash", "edit"), text("a", "b", " ")), {
    minLength: 30,
    maxLength: 30,
  });

  fc.assert(
    fc.property(rules, rules, uses, (manager, own, tried) => {
      for (const [permission, pattern] of tried) {
        const action = actionFor(permission, pattern, after(manager, own));
        if (actionFor(permission, pattern, manager) === "deny") expect(action).toBe("deny");
        if (action === "allow") expect(actionFor(permission, pattern, [...manager, ...own])).toBe("allow");

        const strict = actionFor(permission, pattern, after(manager, own, { keepAsking: true }));
        const order = ["deny", "ask", "allow"];
        expect(order.indexOf(strict)).toBeLessThanOrEqual(
          order.indexOf(actionFor(permission, pattern, manager)),
        );
      }
    }),
    { seed: 1, numRuns: 500 },
  );
});
