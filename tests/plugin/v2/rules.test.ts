import { expect, test } from "vitest";
import { actionFor } from "../../../src/host/permissions/matching.ts";
import { fromOpenCode, toOpenCode } from "../../../src/plugin/v2/rules.ts";

const rule = (action, effect) => ({ action, resource: "*", effect });

test.each([
  ["`shell`", [rule("*", "allow"), rule("shell", "deny")]],
  ["a wildcard that fits only `shell`", [rule("*", "allow"), rule("sh*", "deny")]],
  ["`shell`, before a rule for `bash` that does nothing", [rule("shell", "deny"), rule("bash", "allow")]],
])("a deny of %s holds for the run's checks, and again in a worker's session", (_, rules) => {
  const stored = fromOpenCode(rules);

  expect(actionFor("bash", "npm test", stored)).toBe("deny");
  expect(toOpenCode(stored).findLast(({ action }) => action === "shell").effect).toBe("deny");
});
