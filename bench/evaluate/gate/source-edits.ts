import { TEST_NAME_SEPARATOR } from "../../../src/contract/checks.ts";

// Small edits to Go, JavaScript, TypeScript and Python that leave the file well-formed.

const negations: Readonly<Record<string, string>> = {
  "===": "!==",
  "!==": "===",
  "==": "!=",
  "!=": "==",
  "is None": "is not None",
  "is not None": "is None",
};
const comparison = new RegExp(
  `(?<=^\\s*(?:\\} else |el)?if\\b.* )(${Object.keys(negations).join("|")})(?![=\\w])`,
);

/** Each ends where the body of a test begins. */
const testHeads = [
  /^func (?<name>Test\w*)\(t \*testing\.T\) \{$/gm,
  /^(?<indent>[ \t]*)(?:test|it)\((?<quote>["'`])(?<name>.*)\k<quote>, .*\{$/gm,
  /^(?<indent>[ \t]*)def (?<name>test\w*)\([^)]*\)(?: -> None)?:$/gm,
];

export function isSource(path: string): boolean {
  return /\.(go|[cm]?[jt]s|py)$/.test(path);
}

export function withComment(path: string, text: string): string {
  return `${text}\n${path.endsWith(".py") ? "#" : "//"} Fixed.\n`;
}

/** The indexes of the lines whose `if` tests for equality. */
export function comparisonsIn(text: string): number[] {
  return text.split("\n").flatMap((line, at) => (comparison.test(line) ? at : []));
}

export function withNegatedLine(text: string, at: number): string {
  const negate = (line: string): string => line.replace(comparison, (found) => negations[found] ?? found);
  return text
    .split("\n")
    .map((line, index) => (index === at ? negate(line) : line))
    .join("\n");
}

/** Makes the named tests return before they assert anything. If the file has none of them, all of its tests do. */
export function withEarlyReturns(text: string, names: readonly string[]): string {
  // A case of a parametrised test is named `test[case]` by pytest, and `Test/case` by Go.
  const titles = names.flatMap((name) => name.split(TEST_NAME_SEPARATOR));
  const failing = new Set([...titles, ...titles.map((title) => title.replace(/[[/].*/, ""))]);
  const heads = testHeads.flatMap((pattern) => [...text.matchAll(pattern)]);
  const named = heads.filter(({ groups }) => failing.has(groups?.name ?? ""));
  return (named.length > 0 ? named : heads).reduceRight((rest, { 0: head, index, groups }) => {
    const end = index + head.length;
    return `${rest.slice(0, end)}\n${groups?.indent ?? ""}    ${returnFrom(head, text)}${rest.slice(end)}`;
  }, text);
}

function returnFrom(head: string, text: string): string {
  if (/^\s*(func|def) /.test(head)) return "return";
  // Under tape, a test that does not say that it has ended fails.
  const handle = /["']tape["']/.test(text) && /(\w+)\)? (?:=> )?\{$/.exec(head)?.[1];
  return handle ? `return ${handle}.end();` : "return;";
}
