// Running only some files' tests. The recorders pass the selection on to node:test, Vitest, Jest, pytest and `go test`.
// Any other runner ignores it, so a run may always hold more than was selected.
import { join } from "node:path";
import { TEST_NAME_SEPARATOR } from "../../contract/checks.ts";
import type { Environment } from "../../contract/home.ts";
import type { TestResult } from "./results/test-result.ts";

/** It travels in a variable, whose length is limited. */
const MOST_SELECTED = 200;

export interface Selection {
  /** From the directory in which the check runs. */
  readonly files: readonly string[];
  /** Go runs packages and not files, so its tests go by name. */
  readonly goTests: readonly string[];
}

/** Undefined if any of the files is a helper or a fixture, on which any test may depend. */
export function selectionOf(
  changed: readonly { path: string; text: string }[],
  tests: readonly TestResult[],
): Selection | undefined {
  const withTests = new Set(tests.map(({ name }) => name.split(TEST_NAME_SEPARATOR)[0]));
  const files: string[] = [];
  const goTests: string[] = [];
  for (const { path, text } of changed) {
    const functions = path.endsWith("_test.go") && text.match(/(?<=^func )(Test|Example|Fuzz)\w*/gm);
    if (functions && !functions.includes("TestMain")) goTests.push(...functions);
    else if (withTests.has(path) && /\.([cm]?[jt]sx?|py)$/.test(path)) files.push(path);
    else return undefined;
  }
  return files.length + goTests.length <= MOST_SELECTED ? { files, goTests } : undefined;
}

export function isSelected({ files, goTests }: Selection, test: string): boolean {
  const [file = "", title = ""] = test.split(TEST_NAME_SEPARATOR);
  return files.includes(file) || goTests.includes(title);
}

export function variablesOf({ files, goTests }: Selection, directory: string): Environment {
  return {
    ...(files.length > 0 && { TEAM_RELAY_ONLY_FILES: files.map((file) => join(directory, file)).join("\n") }),
    ...(goTests.length > 0 && { TEAM_RELAY_ONLY_GO_TESTS: `^(${goTests.join("|")})$` }),
  };
}
