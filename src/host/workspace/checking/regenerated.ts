// What lands must be what the checks passed on, so a tracked file that a check regenerates lands in its new form.
import { posix } from "node:path";
import { differences } from "../../checks/comparison.ts";
import { blobsBetween, commitTree, pathsBetween, treeOf } from "../git/history.ts";
import {
  addedLines,
  entriesBetween,
  readBlobs,
  type TreeEntry,
  treeReader,
  treeWith,
} from "../git/tree-files.ts";
import { workTree } from "../worktrees/worktree.ts";
import type { CheckOutcome, CheckRunner } from "./check-runner.ts";

/** A generator that writes the time never comes to rest. */
const MAX_PASSES = 3;

export interface Checked {
  /** The commit on which the checks last ran: the one that was given, or a child of it with the regenerated files. */
  readonly commit: string;
  readonly outcomes: CheckOutcome[];
  /** For each check, the tracked files that it changed in any pass. */
  readonly rewrote: string[][];
}

/** Runs the checks, and again on what they regenerate, until they change nothing that belongs to the change. */
export async function checkUntilSettled(
  runner: CheckRunner,
  tip: string,
  baselines: readonly CheckOutcome[],
): Promise<Checked> {
  const { workspace } = runner.worktree;
  const { git } = workspace;
  const atBase = new Map(baselines.flatMap(({ rewritten }) => rewritten).map((entry) => [entry.path, entry]));
  const rewrote = runner.checks.map(() => new Set<string>());
  const taken = new Map<string, TreeEntry>();
  const unrelated = new Set<string>();
  let commit = tip;

  for (let pass = 1; ; pass++) {
    const outcomes = await runner.runAll(commit, baselines);
    for (const [index, { rewritten }] of outcomes.entries())
      for (const { path } of rewritten) rewrote[index]?.add(path);
    const checked = { commit, outcomes, rewrote: rewrote.map((paths) => [...paths]) };
    // A check that fails may have left a file half written, or rewritten what it expects.
    const entries = outcomes.flatMap(({ run, rewritten }, index) =>
      differences(run, baselines[index]?.run ?? run).newFailures.length > 0 ? [] : rewritten,
    );
    if (entries.length === 0 || pass === MAX_PASSES) return checked;

    for (const entry of entries) {
      const old = atBase.get(entry.path);
      if (old && (await isUnrelated(runner, tip, { old, now: entry, earlier: taken.get(entry.path) })))
        unrelated.add(entry.path);
      if (unrelated.has(entry.path)) taken.delete(entry.path);
      else taken.set(entry.path, entry);
    }
    const own = [...taken.values()];
    const tree = await treeWith(workspace, tip, [...own, ...(await newFilesNamedBy(runner, tip, own))]);
    if (tree === (await treeOf(git, commit))) return checked;
    commit = tree === (await treeOf(git, tip)) ? tip : await commitTree(git, tree, [tip], "Regenerate files");
  }
}

/** Whether the check makes this edit without the change too. `earlier` is what it wrote in the pass before. */
async function isUnrelated(
  { worktree: { workspace } }: CheckRunner,
  tip: string,
  { old, now, earlier }: { old: TreeEntry; now: TreeEntry; earlier: TreeEntry | undefined },
): Promise<boolean> {
  if (old.id === now.id) return true;
  const { git, base } = workspace;
  const texts = await readBlobs(git, [old.id, now.id, earlier?.id ?? now.id]);
  const linesOf = ({ id }: TreeEntry): string[] => (texts.get(id) ?? "").split("\n");
  if (earlier) {
    // Lines that differ in each pass say nothing.
    const [first, second, third] = [linesOf(old), linesOf(earlier), linesOf(now)];
    return (
      first.length === second.length && second.every((line, at) => line === first[at] || line !== third[at])
    );
  }
  if (!(await blobsBetween(git, base, tip)).has(now.path)) return false;
  // A worker edited a file that a formatter would change anyway. Its untidy lines are not the change's to tidy.
  const [original = "", edited = ""] = await Promise.all(
    [base, tip].map((tree) => treeReader(git, tree)(now.path)),
  );
  const untidy = new Set(addedLines({ before: texts.get(old.id), after: original }));
  return edited.split("\n").some((line) => untidy.has(line));
}

/** A generator may also write a new file, and name it in one that is tracked. */
async function newFilesNamedBy(
  { worktree }: CheckRunner,
  tip: string,
  regenerated: readonly TreeEntry[],
): Promise<TreeEntry[]> {
  if (regenerated.length === 0) return [];
  const { git } = worktree.workspace;
  const texts = [
    ...(
      await readBlobs(
        git,
        regenerated.map(({ id }) => id),
      )
    ).values(),
  ];
  const words = new Set(texts.flatMap((text) => text.split(/[^\w-]+/)));
  const folders = regenerated.map(({ path }) => posix.dirname(path));
  const tree = await workTree(worktree);
  const added = new Set(await pathsBetween(git, tip, tree, "A"));
  return (await entriesBetween(git, tip, tree)).filter(
    ({ path }) =>
      added.has(path) &&
      folders.some((folder) => folder !== "." && path.startsWith(`${folder}/`)) &&
      words.has(posix.basename(path).replace(/\..*/, "")),
  );
}
