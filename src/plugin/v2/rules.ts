import { isDeepStrictEqual } from "node:util";
import type { PermissionRule } from "../../contract/permissions.ts";
import { matches } from "../../host/permissions/wildcards.ts";
import type { Rule } from "./api.ts";

// Runs store their rules with the shell's permission called `bash`. OpenCode 2 calls it `shell`.

export function fromOpenCode(rules: readonly Rule[]): PermissionRule[] {
  return rules.flatMap(({ action, resource: pattern, effect }) => {
    const isForShell = matches("shell", action);
    // It does nothing in OpenCode 2, and must not begin to in a worker.
    if (!isForShell && matches("bash", action)) return [];
    const names =
      action === "shell" ? ["bash"] : isForShell && !matches("bash", action) ? [action, "bash"] : [action];
    return names.map((permission) => ({ permission, pattern, action: effect }));
  });
}

export function toOpenCode(rules: readonly PermissionRule[]): Rule[] {
  return rules.map(({ permission, pattern, action }) => ({
    action: permission === "bash" ? "shell" : permission,
    resource: pattern,
    effect: action,
  }));
}

/** An agent's rules, less those that every agent has. Its own come last, so of two equal rules the first is dropped. */
export function withoutShared(rules: readonly Rule[], shared: readonly Rule[]): Rule[] {
  const unmatched = [...shared];
  return rules.filter((rule) => {
    const index = unmatched.findIndex((each) => isDeepStrictEqual(each, rule));
    return index < 0 || !unmatched.splice(index, 1);
  });
}
