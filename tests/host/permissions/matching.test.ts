import { expect, test } from "vitest";
import { actionFor, isAllowed } from "../../../src/host/permissions/matching.ts";

const rule = (pattern, action, permission = "bash") => ({ permission, pattern, action });
const onlyNpm = [rule("npm *", "allow"), rule("npm publish *", "deny")];
const allButRm = [rule("*", "allow", "*"), rule("rm *", "deny")];

test.each([
  ["npm", "allow"],
  ["npm test", "allow"],
  ["npmx", "ask"],
  ["npm publish", "deny"],
])("the last matching rule decides, and none means ask: %s", (command, action) => {
  expect(actionFor("bash", command, onlyNpm)).toBe(action);
});

test("only * and ? are wildcards, in the permission too", () => {
  const rules = [rule("a.(?)", "allow", "ed*")];
  expect(actionFor("edit", "a.(b)", rules)).toBe("allow");
  expect(actionFor("edit", "ax(b)", rules)).toBe("ask");
  expect(actionFor("read", "a.(b)", rules)).toBe("ask");
});

test.each([
  "npm ci && npm test 2>&1 | npm run report",
  "npm test -- 'a; rm x' \"b && rm\" \\; '$(rm x)'",
  "if npm ci; then (npm test); fi # it's fine; rm x",
  "npm test $(npm prefix)",
])("a line of allowed commands is allowed: %s", (command) => {
  expect(isAllowed(command, onlyNpm)).toBe(true);
});

test.each([
  "npm test; rm x",
  "npm test || rm x",
  "npm test & rm x",
  "npm test\nrm x",
  'npm test "$(rm x)"',
  "npm test `rm x`",
  "npm test <(rm x)",
  "npm test $(npm bin $(rm x))",
  "npm test a#b; rm x",
  "npm test \\>& rm x",
  "npm test # '\nrm x # '",
  "{ rm x; }",
  "for f in a; do rm x; done",
  "for f in a; do npm test; done; case a in a) rm x;; esac",
  "npm test <<E\n'\nE\nrm x # '",
  "npm test 'open",
  "npm test &>log rm x",
  "npm test $'\\'; rm x #'",
  "((rm x))",
])("one command that is not allowed, or may be hidden, spoils the line: %j", (command) => {
  expect([isAllowed(command, onlyNpm), isAllowed(command, allButRm)]).toEqual([false, false]);
});

test("rules that allow everything allow a line that cannot be taken apart", () => {
  expect(isAllowed("cat 'open", [rule("rm *", "deny"), rule("*", "allow", "*")])).toBe(true);
  expect(isAllowed("", [])).toBe(false);
});
