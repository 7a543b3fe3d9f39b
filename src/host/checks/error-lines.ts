// Where a check gives no result for each test, the lines of its output that report an error stand for its failures.
import type { Failure } from "../../contract/checks.ts";
import { oneLine } from "../../contract/text.ts";

const MAX_LINE = 300;
const CONTEXT_LINES = 4;

/** Lines that report nothing of their own. */
const noise = [
  // Package managers and make, about a script.
  /^(> |\$ |npm (error|ERR!|warn|notice)|g?make(\[\d+\])?: |\W*ELIFECYCLE|error Command failed|info Visit|error: (script|Recipe) )/,
  // Stack frames, quoted source, and rules.
  /^\s*(at |File ".*", line |Traceback |from \S+:\d+|(> *)?\d* *[|│]|-->|throw |node:internal|Node\.js v\d|[\W\d]*$)/,
  // What went well.
  /^\W*(ok|pass(ed)?|success|skip(ped)?)\b|^\s*[✓✔√]|(\.\.\.|:|\s\s) ?(ok|passed|skipped)\W*$/i,
  /^\s*(compiling|checking|building|running|downloading|finished|done)\b(?!.*(fail|error))/i,
];

const error =
  /\b(errors?|fail(s|ed|ing|ures?)?|not ok|panic(ked)?|fatal|mismatch|segmentation fault)\b|[a-z](Error|Exception)\b|[✗✘✖×❌]|^\S+:\d+:(\d+:)? (?!warning|note)/i;

/** The words of a line that only counts results. */
const counting =
  /\b(\d+(\.\d+)?(m?s)?|tests?|checks?|examples?|suites?|files?|source|assertions?|runs?|errors?|warnings?|problems?|issues?|fail(ed|ing|ures?)?|pass(ed|ing)?|skip(ped|s)?|pending|total|found|checked|in|of|out|and|the|same)\b/gi;
const failureCount =
  /(?:fail(?:ed|ures)?|errors)[:=] ?(\d+)|(\d+) (?:of \d+ )?(?:(?:test|check)s? )?(?:fail|error|problem|issue)/gi;

/** Coverage that is too low fails a runner whose tests may fail as well. */
const coverageFailure =
  /^.*(coverage.* (threshold.* not met|does not meet .*threshold)|Required test coverage .* not reached).*$/gim;

/** What differs between two runs that fail alike. */
const incidental: [RegExp, string][] = [
  [/\b\d{4}-\d\d-\d\d([T ][\d:.,]+(Z|[+-][\d:]+)?)?|\b\d\d:\d\d:\d\d([.,]\d+)?/g, "<time>"],
  [/\(?\b\d+(\.\d+)? ?(ns|[µμu]s|ms|s|secs?|seconds?|m|min)\b\)?/g, ""],
  [
    /(?<=[\w\]])(:\d+){1,2}\b|(?<=\.\w+)(\(\d+(, ?\d+)?\)|:\[\d+,\d+\])|,? \bline \d+|^\s*\d+(:\d+|\)|\.(?= ))/g,
    "",
  ],
  [/(?<=^\s*not ok) \d+|\[ *\d+(%|\/\d+)\]|(?<=\bpid[ =:]*)\d+|(?<=thread '.*') \(\d+\)/gi, ""],
  [/\b0x[\da-f]{6,}\b|\b[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}\b|\b(?=\d*[a-f])[\da-f]{12,}\b/gi, "<id>"],
];

export interface ErrorLines {
  readonly errors: Failure[];
  /** How many failures the output says there are. */
  readonly counted: number;
}

/** If no line looks like an error, as in a list of unformatted files, every line that says something counts. */
export function errorLinesIn(output: string): ErrorLines {
  const lines = output.split("\n").map((line) => line.slice(0, 4 * MAX_LINE));
  const found: (Failure & { isError: boolean })[] = [];
  let counted = 0;
  let file = "";
  for (const [at, line] of lines.entries()) {
    if (noise.some((pattern) => pattern.test(line))) continue;
    if (isSummary(line)) {
      for (const [, after, before] of line.matchAll(failureCount)) counted += Number(after ?? before);
      continue;
    }
    // Linters print a file's name, and below it the places in that file.
    if (/^\S+\.\w+$/.test(line) && /^\s+\d+:\d+\s/.test(lines[at + 1] ?? "")) {
      file = line;
      continue;
    }
    const name = /^\s+\d+:\d+\s/.test(line) ? `${file}: ${steady(line)}` : steady(withAssertion(lines, at));
    const following = lines.slice(at + 1, at + 1 + CONTEXT_LINES);
    const next = following.findIndex((each) => !/^\s+\S/.test(each) || error.test(each));
    const message = [line, ...following.slice(0, next < 0 ? undefined : next)].join("\n");
    if (name) found.push({ name, message, isError: error.test(line) });
  }
  const errors = found.some(({ isError }) => isError) ? found.filter(({ isError }) => isError) : found;
  return { errors: numbered(errors), counted };
}

export function coverageFailuresIn(output: string): Failure[] {
  const lines = output.split("\n").filter((line) => line.length < MAX_LINE && /coverage/i.test(line));
  return numbered(
    (lines.join("\n").match(coverageFailure) ?? []).map((message) => ({
      name: steady(message.replace(/[\d.]+%/g, "…%")),
      message,
    })),
  );
}

/** Equal for two lines that differ only in their numbers. */
export function shapeOf(name: string): string {
  return name.replace(/ \(\d+\)$/, "").replace(/\b[\da-f]*\d[\da-f]*\b|\d+/gi, "#");
}

/** Different assertions fail with the same line, so Python's goes with its source, and Node's with the values below it. */
function withAssertion(lines: readonly string[], at: number): string {
  const line = lines[at] ?? "";
  if (line === "AssertionError")
    return `${line}: ${lines.slice(Math.max(0, at - 2), at).findLast((each) => /\w/.test(each)) ?? ""}`;
  if (!/^AssertionError.*:$/.test(line)) return line;
  const below = lines.slice(at + 1, at + 20);
  const stack = below.findIndex((each) => /^\s+at /.test(each));
  return [line, ...below.slice(0, Math.max(0, stack))].join(" ");
}

function isSummary(line: string): boolean {
  return (
    /\d/.test(line) &&
    !/\b(test|check|example) #?\d/i.test(line) &&
    !/\p{L}/u.test(line.replace(counting, ""))
  );
}

function steady(line: string): string {
  return oneLine(
    incidental.reduce((rest, [pattern, replacement]) => rest.replace(pattern, replacement), line),
    MAX_LINE,
  );
}

function numbered(failures: readonly Failure[]): Failure[] {
  const seen = new Map<string, number>();
  return failures.map(({ name, message }) => {
    const count = (seen.get(name) ?? 0) + 1;
    seen.set(name, count);
    return { name: count > 1 ? `${name} (${count})` : name, message };
  });
}
