import { z } from "zod";
import { foldersAbove } from "../../files.ts";
import type { ReportedTest } from "./test-result.ts";

const Event = z.object({ Package: z.string().default(""), Output: z.string().default("") });
const statuses = { PASS: "passed", FAIL: "failed", SKIP: "skipped" } as const;

interface GoTest {
  status?: ReportedTest["status"];
  log: string[];
}

/** Reads the output of `go test -v`, with or without `-json`. */
export function readGoTests(output: string): ReportedTest[] {
  const reported: ReportedTest[] = [];
  const buildErrors = new Map<string, string[]>();
  let tests = new Map<string, GoTest>();
  let ofPackage: string[] = [];
  let log = ofPackage;

  for (const line of withoutJson(output).split("\n")) {
    const [, running] = /=== (?:RUN|CONT|NAME) +(\S+)$/.exec(line) ?? [];
    const [, verdict, ended] = /--- (PASS|FAIL|SKIP): (\S+) \(/.exec(line) ?? [];
    const [, result, name] = /^(ok|FAIL|\?) *\t(\S+)/.exec(line) ?? [];
    const [, building] = /^# (\S+?)(?:_test)?(?: \[.*\])?$/.exec(line) ?? [];
    const title = running ?? ended;
    if (title) {
      const test = tests.get(title) ?? { log: [] };
      tests.set(title, test);
      // With `-count`, one failure is enough.
      if (verdict && test.status !== "failed") test.status = statuses[verdict as keyof typeof statuses];
      log = test.log;
    } else if (name) {
      const own = testsOf(name, tests);
      const message = [...(buildErrors.get(name) ?? []), ...ofPackage, ...(log === ofPackage ? [] : log)];
      if (result === "FAIL" && !own.some(({ status }) => status === "failed"))
        own.push({
          file: name,
          titles: [],
          status: "failed",
          message: failureOf(line, message, buildErrors),
        });
      for (const test of own) reported.push(test);
      tests = new Map();
      log = ofPackage = [];
    } else if (building && tests.size === 0) {
      log = [];
      buildErrors.set(building, log);
    } else if (!/^(=== PAUSE |PASS$|FAIL$|exit status \d+$)/.test(line)) log.push(line.replace(/^ {4}/, ""));
  }
  return reported;
}

/** A package also fails to build when one that it imports does. */
function failureOf(verdict: string, log: string[], buildErrors: Map<string, string[]>): string {
  const lines = /\[\w+ failed\]/.test(verdict) && !log.some(Boolean) ? [...buildErrors.values()].flat() : log;
  return [...new Set(lines)].join("\n");
}

/** A test with subtests counts only if it fails and none of them does. One that never ended has crashed. */
function testsOf(file: string, tests: ReadonlyMap<string, GoTest>): ReportedTest[] {
  const all = [...tests].map(([title, { status = "failed" as const, log }]) => ({ title, status, log }));
  const parents = new Set(all.flatMap(({ title }) => foldersAbove(title)));
  const explained = new Set(
    all.flatMap(({ title, status }) => (status === "failed" ? foldersAbove(title) : [])),
  );
  return all
    .filter(({ title, status }) => !parents.has(title) || (status === "failed" && !explained.has(title)))
    .map(({ title, status, log }) => ({
      file,
      titles: title.split("/"),
      status,
      message: log.join("\n"),
      failedCases: log.filter((line) => /^\s*\S+\.go:\d+: /.test(line)).length,
    }));
}

/** With `-json` the packages' lines are mixed, so they are put together again. */
function withoutJson(output: string): string {
  if (!/^\{"(Time|Action|ImportPath)":/m.test(output)) return output;
  const packages = new Map([["", ""]]);
  for (const line of output.split("\n")) {
    const { Package, Output } = eventIn(line) ?? { Package: "", Output: `${line}\n` };
    packages.set(Package, (packages.get(Package) ?? "") + Output);
  }
  return [...packages.values()].join("");
}

function eventIn(line: string): z.infer<typeof Event> | undefined {
  try {
    return Event.parse(JSON.parse(line));
  } catch {
    return undefined;
  }
}
