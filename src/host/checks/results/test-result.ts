import { isAbsolute, relative, sep } from "node:path";
import { z } from "zod";
import { TEST_NAME_SEPARATOR } from "../../../contract/checks.ts";
import { clip, oneLine } from "../../../contract/text.ts";
import type { Mask } from "../../secrets/mask.ts";
import { plain } from "../output.ts";

const Status = z.enum(["passed", "failed", "skipped"]);

/** A test as its runner reports it. With no titles it stands for a whole file or package, as when that cannot load. */
export const ReportedTest = z.object({
  /** Or its package, or its class. */
  file: z.string().optional(),
  /** For a runner that runs one file in several configurations. */
  project: z.string().optional(),
  titles: z.array(z.coerce.string()),
  status: Status,
  message: z.coerce.string().optional(),
  /** How many of its cases failed, for a test that goes on after a failure, as one over a table does. */
  failedCases: z.number().optional(),
});
export type ReportedTest = z.infer<typeof ReportedTest>;

export const TestResult = z.object({
  /** Unique in its run, and the same in every directory. */
  name: z.string(),
  status: Status,
  message: z.string().optional(),
  /** Unset if the runner does not tell, or if it differs from run to run. */
  failedCases: z.number().optional(),
  /** It stands for a whole file or package. */
  isFile: z.boolean().optional(),
});
export type TestResult = z.infer<typeof TestResult>;

const MAX_TITLE = 300;
const MAX_MESSAGE = 6000;

/** What a generated title may hold that differs in each run: an address, a UUID, the time. */
const generated =
  /(?<= at )0x[\da-f]{6,}|\b[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}\b|\b1\d{12}\b|\b\d{4}-\d\d-\d\dT[\d:]{8}\.(?!000)\d+Z?/gi;

/** The frames of a stack that lie in a runner or in Node itself. */
const foreignFrame = /^\s+at .*(node:|node_modules|<anonymous>\)$|\(index \d+\)).*\n?/gm;

export interface Place {
  /** Where the check ran. */
  readonly directory: string;
  /** Takes the paths that differ between directories and runs out of a text. */
  readonly portable: (text: string) => string;
  readonly mask: Mask;
}

/** Tests that share a name are numbered in the order in which they ran. */
export function nameTests(reported: readonly ReportedTest[], place: Place): TestResult[] {
  const clean = (text: string): string => place.mask(place.portable(plain(text)));
  const seen = new Map<string, number>();
  return reported.map(({ file = "", project, titles, status, message = "", failedCases }) => {
    const path = isAbsolute(file) ? relative(place.directory, file).replaceAll(sep, "/") : file;
    const parts = [path, project ? `[${project}]` : "", ...titles].filter(Boolean);
    const shared = parts
      .map((part) => oneLine(clean(part).replace(generated, "…"), MAX_TITLE))
      .join(TEST_NAME_SEPARATOR);
    const count = (seen.get(shared) ?? 0) + 1;
    seen.set(shared, count);
    return {
      name: (shared || "(the whole suite)") + (count > 1 ? ` (${count})` : ""),
      status,
      ...(status === "failed" && {
        message: clip(clean(message).replace(foreignFrame, "").trim(), MAX_MESSAGE),
        ...(failedCases && { failedCases }),
      }),
      ...(titles.length === 0 && { isFile: true }),
    };
  });
}

/** The names of the file and the suites that hold a test. */
export function parentsOf(name: string): string[] {
  const parts = name.split(TEST_NAME_SEPARATOR);
  return parts.slice(1).map((_, at) => parts.slice(0, at + 1).join(TEST_NAME_SEPARATOR));
}
