import type { CheckResult, Evidence } from "../../contract/checks.ts";
import type { Verdict } from "./accepted-work.ts";
import type { Run } from "./run.ts";

// What the stages have found out about the change as it is now.

/** The latest result of each check that has run on the branch's tip. */
export function checksOnChange({ results, change }: Run): CheckResult[] {
  const checks = Object.values(results).flatMap(
    ({ tree, checks }) => (tree === change?.tree && checks) || [],
  );
  return [...new Map(checks.map((check) => [check.command, check])).values()];
}

/** Of several check stages, the one that proves the most. */
export function evidenceOnChange({ results, change }: Run): Evidence | undefined {
  return Object.values(results)
    .flatMap(({ tree, evidence }) => (tree === change?.tree && evidence) || [])
    .sort((a, b) => b.shown.length - a.shown.length || b.eitherWay.length - a.eitherWay.length)[0];
}

export function hasPassedChecks({ results, change }: Run): boolean {
  return Object.values(results).some(
    ({ outcome, tree, checks }) => checks !== null && outcome === "passed" && tree === change?.tree,
  );
}

export function verdictsOnChange({ results, revision }: Run): Verdict[] {
  return Object.values(results).flatMap((result) => (result.revision === revision ? result.verdicts : []));
}

/** Those of the verdicts on the change, or else what was last asked for. */
export function latestFindings(run: Run): string[] {
  const verdicts = verdictsOnChange(run);
  return (verdicts.length > 0 ? verdicts : run.findings).flatMap(({ findings }) => findings);
}
