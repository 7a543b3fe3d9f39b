import type { PermissionRule } from "../../contract/permissions.ts";
import { matches } from "./wildcards.ts";

/** What holds where no rule matches. */
const byDefault: PermissionRule = { permission: "*", pattern: "*", action: "ask" };

/**
 * Rules that do what `rule` does, except that they leave denied whatever `limits` deny. They are meant to follow
 * `limits`. Where two wildcards overlap in part, which no third one can express, they deny too much. With
 * `keepAsking` they also allow nothing about which `limits` ask.
 */
export function withinDenies(
  rule: PermissionRule,
  limits: readonly PermissionRule[],
  { keepAsking = false } = {},
): PermissionRule[] {
  if (rule.action === "deny") return [rule];
  // The limits are said again, each for the part that it shares with the rule.
  const repeated = [...(keepAsking ? [byDefault] : []), ...limits].flatMap((limit): PermissionRule[] => {
    if (!mayOverlap(rule.permission, limit.permission) || !mayOverlap(rule.pattern, limit.pattern)) return [];
    const permission = narrower(rule.permission, limit.permission);
    const pattern = narrower(rule.pattern, limit.pattern);
    const isExact = permission !== undefined && pattern !== undefined;
    const mustAsk = keepAsking && limit.action === "ask" && rule.action === "allow";
    if (limit.action === "deny" || (mustAsk && !isExact))
      return [
        { permission: permission ?? limit.permission, pattern: pattern ?? limit.pattern, action: "deny" },
      ];
    return isExact ? [{ permission, pattern, action: mustAsk ? "ask" : rule.action }] : [];
  });
  return [rule, ...repeated];
}

/** The one of two wildcards that matches nothing which the other does not. */
function narrower(one: string, other: string): string | undefined {
  if (covers(one, other)) return other;
  return covers(other, one) ? one : undefined;
}

function covers(wide: string, narrow: string): boolean {
  // A `?` would take the other's `*` for one character.
  return (
    wide === narrow ||
    (!wide.includes("?") && matches(narrow, wide) && matches(narrow.replace(/ \*$/, ""), wide))
  );
}

/** False only if their fixed beginnings differ, or a wildcard does not match the other's plain text. */
function mayOverlap(one: string, other: string): boolean {
  if (!/[*?]/.test(one)) return matches(one, other);
  if (!/[*?]/.test(other)) return matches(other, one);
  const [first = "", second = ""] = [one, other].map((wildcard) =>
    wildcard.replace(/ ?[*?].*/s, "").replaceAll("\\", "/"),
  );
  return first.startsWith(second) || second.startsWith(first);
}
