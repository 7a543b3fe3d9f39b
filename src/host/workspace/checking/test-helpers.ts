// A test's helper may have any name. It shows in what it uses, and in who uses it.
import { posix } from "node:path";
import escapeStringRegexp from "escape-string-regexp";
import { isTestPath, type Revision } from "../../checks/judges.ts";
import { splitFields } from "../git/git.ts";
import { ask } from "../git/known-answers.ts";
import { treeReader } from "../git/tree-files.ts";
import type { LocalWorkspace } from "../local-workspace.ts";

const usesFramework =
  /(\bfrom|\bimport|\brequire\(?) ?["'](node:test|vitest|@jest\/globals|chai|mocha|sinon|tape|ava|@playwright\/test|@testing-library\/[\w-]+|rspec|minitest)["'/]|^(import|from) (pytest|unittest)\b|^(import)?\s+"testing"$|^import (static )?org\.junit\b|(?<![.\w])expect\(.*\)\.(to|not)/m;
/** The project's own code may assert too, so this alone makes no helper. */
const asserts = /\bassert|(?<![.\w])expect\(|\bt\.\w+\(|\.should\b/;
const manifests = ["package.json", "pyproject.toml", "setup.py", "setup.cfg"];

/**
 * The changed files that serve only tests, though their names do not say so. Nothing else imports them, and they use a
 * test framework or make the assertions for a test that has none of its own.
 */
export async function helpersAmong(
  workspace: LocalWorkspace,
  revisions: readonly Revision[],
): Promise<Set<string>> {
  const read = treeReader(workspace.git, workspace.base);
  const helpers = new Set<string>();
  for (const { path, before = "" } of revisions) {
    const hasFramework = usesFramework.test(before);
    if (isTestPath(path) || path.endsWith(".rs") || !(hasFramework || asserts.test(before))) continue;
    const importers = await importersOf(workspace, path);
    if (!importers.every(isTestPath)) continue;
    const texts = hasFramework ? [] : await Promise.all(importers.map(read));
    if (hasFramework ? importers.length > 0 : texts.some((text) => text && !asserts.test(text)))
      helpers.add(path);
  }
  return helpers;
}

/** The files of the base that may import it, going by its name, and the manifests that name it. */
async function importersOf({ git, base }: LocalWorkspace, path: string): Promise<string[]> {
  const { name, dir, ext } = posix.parse(path);
  const stem = ext === ".go" || /^(index|__init__)$/.test(name) ? posix.basename(dir) : name;
  // It is the project's entry point.
  if (!stem) return [path];
  const word = `(^|[^[:alnum:]_])${escapeStringRegexp(stem).replaceAll("\\x2d", "-")}([^[:alnum:]_]|$)`;
  const search = async (pattern: string, files: string[]): Promise<string[]> => {
    const args = ["grep", "--no-color", "-l", "-z", "-I", "-E", "-e", pattern, base, "--", ...files];
    const { stdout } = await ask(git, { revisions: [base], args });
    return splitFields(stdout).map((each) => each.slice(base.length + 1));
  };
  const found = await Promise.all([
    search(`(import|require|from|^[[:space:]]*").*${word}`, [":(exclude)*.md", ":(exclude)*.rst"]),
    search(
      word,
      manifests.map((each) => `:(glob)**/${each}`),
    ),
  ]);
  return found.flat().filter((each) => each !== path);
}
