// A trial runs the tests of one change on other code: the base, or another candidate.
import { posix } from "node:path";
import type { CheckResult } from "../../../contract/checks.ts";
import { isTestPath, type Revision, readAsText, withInlineTestsOf } from "../../checks/judges.ts";
import { type Purpose, purposeOf } from "../../checks/purposes.ts";
import { type CheckOptions, type CheckRun, runCheck } from "../../checks/run-check.ts";
import { isSelected, type Selection, selectionOf, variablesOf } from "../../checks/selection.ts";
import { alteredIn, asWholeFailure, type Outcomes, outcomesOf } from "../../checks/test-outcomes.ts";
import { commitTree, treeOf } from "../git/history.ts";
import { entriesBetween, revisionsBetween, type TreeEntry, treeReader, treeWith } from "../git/tree-files.ts";
import type { LocalWorkspace } from "../local-workspace.ts";
import type { CheckOutcome, CheckRunner } from "./check-runner.ts";
import { helpersAmong } from "./test-helpers.ts";

const documentation = /\.(mdx?|rst|adoc)$|^docs?\/|(^|\/)(README|CHANGELOG|LICENSE|NOTICE)(\.txt)?$/i;

/** A change on which the checks have run. Each list has one item for each check. */
export interface CheckedChange {
  readonly tree: string;
  readonly outcomes: readonly CheckOutcome[];
  readonly before: readonly CheckOutcome[];
  readonly checks: readonly CheckResult[];
}

/** What one check has to say about a change's tests. A check that is judged as a whole is one test. */
interface CheckedTests {
  readonly purpose: Purpose;
  readonly isWhole: boolean;
  /** Those that pass with the change, and that its test files can affect. */
  readonly passing: readonly string[];
  /** Those of them that the change adds or alters. */
  readonly written: ReadonlySet<string>;
}

export interface ChangedTests {
  readonly tree: string;
  /** The changed files that are tests, helpers or fixtures, or have changed tests inside. */
  readonly files: readonly Revision[];
  /** The helpers among them whose names do not say so. */
  readonly helpers: ReadonlySet<string>;
  /** Whether any changed file is neither a test nor documentation. */
  readonly changesCode: boolean;
  readonly selection: Selection | undefined;
  readonly byCheck: readonly CheckedTests[];
}

/** Runs of every check on one tree, which a trial need not repeat. */
export interface KnownRuns {
  readonly tree: string;
  readonly outcomes: readonly CheckOutcome[];
}

export async function changedTestsOf(
  workspace: LocalWorkspace,
  change: CheckedChange,
): Promise<ChangedTests> {
  const { git, base, source } = workspace;
  const { tree, outcomes, before, checks } = change;
  const revisions = await revisionsBetween(git, { from: base, to: tree }, (path) => readAsText.test(path));
  const helpers = await helpersAmong(workspace, revisions);
  const changesCode = revisions.some((revision) => !helpers.has(revision.path) && isCode(revision));
  const files = revisions.filter(
    ({ path, before, after }) =>
      isTestPath(path) || helpers.has(path) || (before && after && withInlineTestsOf(after, before)),
  );
  const present = files.flatMap(({ path, after }) =>
    after === undefined ? [] : { path: posix.relative(`/${source.prefix}`, `/${path}`), text: after },
  );
  const selection = selectionOf(
    present,
    outcomes.flatMap(({ run }) => run.tests),
  );
  const isAltered = alteredIn(files);

  const byCheck: CheckedTests[] = [];
  for (const [index, { run }] of outcomes.entries()) {
    const purpose = await purposeOf(run, treeReader(git, tree), source.prefix);
    const { command, status, comparison } = checks[index] ?? run.result;
    if (run.tests.length === 0) {
      const passing = purpose === "tests" && status === "passed" && present.length > 0 ? [command] : [];
      byCheck.push({ purpose, isWhole: true, passing, written: new Set(passing) });
      continue;
    }
    const old = new Set(before[index]?.run.tests.map(({ name }) => name));
    const flaky = [...(before[index]?.run.flaky ?? []), ...run.flaky];
    const unsteady = new Set([...flaky, ...(comparison?.newFailures ?? [])].map(({ name }) => name));
    const passing = run.tests
      .flatMap(({ name, status }) => (status === "passed" && !unsteady.has(name) ? name : []))
      .filter((name) => !old.has(name) || !selection || isSelected(selection, name));
    const written = new Set(passing.filter((name) => !old.has(name) || isAltered(name)));
    byCheck.push({ purpose, isWhole: false, passing, written });
  }
  return { tree, files, helpers, changesCode, selection, byCheck };
}

function isCode({ path, before, after }: Revision): boolean {
  if (isTestPath(path) || documentation.test(path)) return false;
  const withNewTests = before && after && withInlineTestsOf(after, before);
  return !withNewTests || withNewTests.replace(/\s/g, "") !== after.replace(/\s/g, "");
}

/** Runs a change's tests on the code of another commit. Rejects if that cannot be set up. */
export async function tryTests(
  runner: CheckRunner,
  tests: ChangedTests,
  code: string,
  known?: KnownRuns,
): Promise<Outcomes> {
  const { workspace } = runner.worktree;
  const { byCheck, selection } = tests;
  const last = byCheck.findLastIndex(({ passing }) => passing.length > 0);
  if (last < 0 || tests.files.length === 0)
    return { failed: [], passed: [], unaffected: [], notRun: byCheck.flatMap(({ written }) => [...written]) };

  const tree = await withTests(workspace, code, tests);
  if (tree === tests.tree)
    return {
      failed: [],
      passed: byCheck.flatMap(({ written }) => [...written]),
      unaffected: byCheck.flatMap(({ passing }) => passing),
      notRun: [],
    };
  if (tree === known?.tree)
    return together(known.outcomes.flatMap(({ run }, index) => readRun(byCheck[index], run)));

  const options = await runner.open(await commitTree(workspace.git, tree, [code], "Other code, same tests"));
  const found: Outcomes[] = [];
  for (const [index, check] of byCheck.slice(0, last + 1).entries()) {
    const command = runner.checks[index] ?? "";
    if (check.purpose === "builds") await runCheck(command, options);
    else if (check.passing.length > 0) {
      const run = selection && !check.isWhole && (await runSelected(command, options, selection, check));
      found.push(readRun(check, run || (await runCheck(command, options))));
    }
  }
  return together(found);
}

/** Undefined if a test has no result, since the selection may be the cause. */
async function runSelected(
  command: string,
  options: CheckOptions,
  selection: Selection,
  { written }: CheckedTests,
): Promise<CheckRun | undefined> {
  const env = { ...options.env, ...variablesOf(selection, options.cwd) };
  const run = await runCheck(command, { ...options, env });
  const { notRun } = outcomesOf({ passing: [...written], written }, { ...run, errors: [] });
  return notRun.length === 0 || run.result.status === "timed_out" ? run : undefined;
}

function readRun(check: CheckedTests | undefined, run: CheckRun): Outcomes {
  const none: Outcomes = { failed: [], passed: [], unaffected: [], notRun: [] };
  if (!check || check.passing.length === 0) return none;
  const { status, command } = run.result;
  if (!check.isWhole) return outcomesOf(check, status === "timed_out" ? { ...run, errors: [] } : run);
  if (status === "failed") return { ...none, failed: [asWholeFailure(run)] };
  return status === "passed"
    ? { ...none, passed: [command], unaffected: [command] }
    : { ...none, notRun: [command] };
}

function together(all: readonly Outcomes[]): Outcomes {
  return {
    failed: all.flatMap(({ failed }) => failed),
    passed: all.flatMap(({ passed }) => passed),
    unaffected: all.flatMap(({ unaffected }) => unaffected),
    notRun: all.flatMap(({ notRun }) => notRun),
  };
}

/** The code's tree with the change's test files, and with its inline tests in place of the code's own. */
async function withTests(workspace: LocalWorkspace, code: string, tests: ChangedTests): Promise<string> {
  const { git } = workspace;
  const changed = new Map(tests.files.map(({ path, after }) => [path, after]));
  const entries: TreeEntry[] = [];
  for (const entry of await entriesBetween(git, await treeOf(git, code), tests.tree)) {
    if (!changed.has(entry.path)) continue;
    if (isTestPath(entry.path) || tests.helpers.has(entry.path)) {
      entries.push(entry);
      continue;
    }
    const own = await treeReader(git, code)(entry.path);
    const text = own && withInlineTestsOf(changed.get(entry.path) ?? "", own);
    if (text) entries.push({ ...entry, id: await git.run(["hash-object", "-w", "--stdin"], text) });
  }
  return treeWith(workspace, code, entries);
}
