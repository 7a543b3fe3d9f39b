import { readFile } from "node:fs/promises";
import { extname, join } from "node:path";
import { namesIn } from "../../files.ts";
import { plain } from "../output.ts";
import { readCargoTests } from "./cargo.ts";
import { readGoTests } from "./go.ts";
import { readJUnit } from "./junit.ts";
import { readTap } from "./tap.ts";
import { ReportedTest } from "./test-result.ts";

export interface Results {
  /** From recorders. Their failures never cause the check's exit code. */
  readonly recorded: ReportedTest[];
  /** From JUnit reports and TAP. */
  readonly reported: ReportedTest[];
}

const readers: Record<string, (text: string) => ReportedTest[]> = {
  ".go": (text) => readGoTests(plain(text)),
  ".cargo": (text) => readCargoTests(plain(text)),
  ".json"(text) {
    try {
      return ReportedTest.array().parse(JSON.parse(text));
    } catch {
      // The runner was killed while it wrote.
      return [];
    }
  },
};

/** Gathers what the recorders wrote in their folder, the project's own reports, and TAP in the output. */
export async function readResults(
  folder: string,
  reports: ReportedTest[][],
  output: string,
): Promise<Results> {
  let recorded: ReportedTest[] = [];
  const all = [...reports];
  for (const name of (await namesIn(folder)).sort()) {
    const text = await readFile(join(folder, name), "utf8");
    if (extname(name) === ".xml") all.push(readJUnit(text));
    else recorded = recorded.concat(readers[extname(name)]?.(text) ?? []);
  }
  const titles = new Set(recorded.map((test) => test.titles.at(-1)));
  const reported = all.filter((report) => !repeats(report, titles)).flat();
  return { recorded, reported: recorded.length + reported.length > 0 ? reported : readTap(output) };
}

/** Whether a report comes from a runner that was recorded too. Reporters put the suites before a title. */
function repeats(report: readonly ReportedTest[], titles: ReadonlySet<string | undefined>): boolean {
  const known = report.filter((test) => {
    const name = test.titles.at(-1) ?? "";
    return [...name.matchAll(/^|[ /]/g)].some((gap) => titles.has(name.slice(gap.index + gap[0].length)));
  });
  return known.length * 2 >= report.length;
}
