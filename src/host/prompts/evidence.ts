import type { Evidence, FailureBefore } from "../../contract/checks.ts";
import { listed, oneLine, quote } from "../../contract/text.ts";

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
  const lines = lists.flatMap(([label, tests]) => (tests.length > 0 ? `${label}: ${names(tests)}` : []));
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
    return `These tests of ${label} ${how}:\n${quote(names(failures.map(({ name }) => name)))}`;
  });
  return lines.join("\n");
}

function names(tests: string[]): string {
  return listed(
    tests.map((test) => oneLine(test, 160)),
    15,
  );
}
