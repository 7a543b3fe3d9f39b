import type { PermissionRule } from "../../contract/permissions.ts";
import { parseShellLine } from "./shell-line.ts";
import { matches } from "./wildcards.ts";

/** What the rules say of one use of a permission: the last match wins, and none means `ask`. */
export function actionFor(
  permission: string,
  pattern: string,
  rules: readonly PermissionRule[],
): PermissionRule["action"] {
  const last = rules.findLast(
    (rule) => matches(permission, rule.permission) && matches(pattern, rule.pattern),
  );
  return last?.action ?? "ask";
}

/** Whether every command in a shell line is allowed. One that cannot be taken apart is left to a user. */
export function isAllowed(command: string, rules: readonly PermissionRule[]): boolean {
  const { commands, isCertain } = parseShellLine(command);
  if (!isCertain) return allowsEverything(rules);
  const parts = commands.map(({ text }) => text);
  return (parts.length > 0 ? parts : [command]).every((part) => actionFor("bash", part, rules) === "allow");
}

function allowsEverything(rules: readonly PermissionRule[]): boolean {
  const decisive = rules.findLast(
    (rule) => matches("bash", rule.permission) && (rule.pattern === "*" || rule.action !== "allow"),
  );
  return decisive?.action === "allow";
}
