import { readdir, readFile, stat } from "node:fs/promises";
import { join, resolve } from "node:path";
import sax from "sax";
import { dependencyFolders } from "../../workspace/worktrees/extras.ts";
import type { ReportedTest } from "./test-result.ts";

/** XML in these is input for tests. */
const foreignFolder = /^(\.git|vendor|(__)?fixtures?(__)?|testdata|test-classes|resources)$/;
const MAX_REPORT_BYTES = 256 * 2 ** 20;

/** Reads a JUnit report, as far as it goes. Any other XML has no tests. */
export function readJUnit(xml: string): ReportedTest[] {
  if (!/^(\s|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^>]*>)*<testsuites?[\s>]/s.test(xml.slice(0, 4000))) return [];
  const tests: ReportedTest[] = [];
  const suites: string[] = [];
  let test: ReportedTest | undefined;
  let failure: { summary: string; text: string } | undefined;

  const parser = sax.parser(true);
  parser.onerror = () => parser.resume();
  parser.onopentag = ({ name: tag, attributes }) => {
    const { name = "", classname, file, message = "" } = attributes as Record<string, string | undefined>;
    if (tag === "testsuite") suites.push(name);
    if (tag === "testcase") {
      const holder = classname || file || suites.at(-1);
      // Some runners name the outermost suite after the time or the machine.
      const titles = [...suites.slice(1).filter((suite) => suite !== holder), name];
      test = { ...(holder !== name && { file: holder }), titles, status: "passed" };
      tests.push(test);
    }
    if (test?.status === "passed" && tag === "skipped") test.status = "skipped";
    if (tag === "failure" || tag === "error") failure = { summary: message, text: "" };
  };
  parser.ontext = parser.oncdata = (text) => {
    if (failure) failure.text += text;
  };
  parser.onclosetag = (tag) => {
    if (test && failure) {
      const { summary, text } = failure;
      test.status = "failed";
      test.message ??= text.trim().startsWith(summary) ? text : `${summary}\n${text}`;
    }
    failure = undefined;
    if (tag === "testcase") test = undefined;
    if (tag === "testsuite") suites.pop();
  };
  parser.write(xml);
  return tests;
}

/**
 * Notes the XML files in the directory and those that the command names. The function that it returns reads those
 * that were written since, so a report of an earlier run never counts.
 */
export async function watchReports(
  directory: string,
  command: string,
): Promise<() => Promise<ReportedTest[][]>> {
  const named = (command.match(/[^\s"'=]+\.xml\b/g) ?? []).map((path) => resolve(directory, path));
  const look = async (): Promise<Map<string, string>> => {
    const stamps = new Map<string, string>();
    for (const file of [...(await xmlFilesIn(directory)), ...named].sort()) {
      const entry = await stat(file).catch(() => undefined);
      if (entry?.isFile() && entry.size <= MAX_REPORT_BYTES)
        stamps.set(file, `${entry.size} ${entry.mtimeMs}`);
    }
    return stamps;
  };
  const before = await look();
  return async () => {
    const reports: ReportedTest[][] = [];
    for (const [file, stamp] of await look())
      if (before.get(file) !== stamp) reports.push(readJUnit(await readFile(file, "utf8").catch(() => "")));
    return reports;
  };
}

async function xmlFilesIn(folder: string): Promise<string[]> {
  const entries = await readdir(folder, { withFileTypes: true }).catch(() => []);
  // Maven reports to `target`. Cargo's is large, and only nextest reports there.
  const isCargos = entries.some(({ name }) => name === ".rustc_info.json");
  const isSearched = (name: string): boolean =>
    isCargos
      ? name === "nextest"
      : name === "target" || !(dependencyFolders.has(name) || foreignFolder.test(name));
  const found = await Promise.all(
    entries.map((entry) => {
      const path = join(folder, entry.name);
      if (entry.isDirectory()) return isSearched(entry.name) ? xmlFilesIn(path) : [];
      return entry.name.endsWith(".xml") ? [path] : [];
    }),
  );
  return found.flat();
}
