import type { CheckResult } from "../../contract/checks.ts";
import type { Run, Verdict } from "./run.ts";

// What the stages have found out about the change as it is now.

/** The latest result of each check that has run on the branch's tip. */
export function checksOnChange({ results, change }: Run): CheckResult[] {
  const checks = Object.values(results).flatMap(
    ({ tree, checks }) => (tree === change?.tree && checks) || [],
  );
  return [...new Map(checks.map((check) => [check.command, check])).values()];
}

export function hasPassedChecks({ results, change }: Run): boolean {
  return Object.values(results).some(
    ({ outcome, tree, checks }) => checks !== null && outcome === "passed" && tree === change?.tree,
  );
}

export function verdictsOnChange({ results, revision }: Run): Verdict[] {
  return Object.values(results).flatMap((result) => (result.revision === revision ? result.verdicts : []));
}
