import type { Evidence, FailureBefore } from "../../contract/checks.ts";
import { quote } from "../../contract/text.ts";
import { listedTests } from "./checks.ts";

const MOST_NAMES = 15;

/** What the tests prove of a change, for a reviewer or a judge. */
export function describeEvidence(evidence: Evidence | undefined): string {
  if (!evidence) return "";
  const { shown, eitherWay, changesCode, unknown } = evidence;
  const lists: [string, string[]][] = [
    ["Failed on the old code, and pass now", shown.flatMap(({ name, weak }) => (weak ? [] : name))],
    [
      "Only failed to load or compile on the old code, which proves less",
      shown.flatMap(({ name, weak }) => (weak ? name : [])),
    ],
    ["New or altered, and pass on the old code too", eitherWay],
  ];
  const lines = lists.flatMap(([label, tests]) =>
    tests.length > 0 ? `${label}: ${listedTests(tests, MOST_NAMES)}` : [],
  );
  const verdict =
    unknown ??
    (changesCode &&
      shown.length === 0 &&
      "Code has changed, and no test shows it: none that passes now fails on the old code.");
  return [lines.length > 0 && `The tests, run on the old code too:\n${quote(lines.join("\n"))}`, verdict]
    .filter(Boolean)
    .join("\n");
}

export function describeOthersTests(results: { label: string; failures: FailureBefore[] }[]): string {
  const lines = results.map(({ label, failures }) => {
    if (failures.length === 0) return `It passes the tests of ${label}.`;
    const how = failures.every(({ weak }) => weak) ? "do not load or compile with it" : "fail with it";
    return `These tests of ${label} ${how}:\n${quote(
      listedTests(
        failures.map(({ name }) => name),
        MOST_NAMES,
      ),
    )}`;
  });
  return lines.join("\n");
}
