import { randomUUID } from "node:crypto";
import { mkdir, readFile, rename, stat } from "node:fs/promises";
import { join } from "node:path";
import type { ChangedFile, Changes } from "../../../contract/workspace.ts";
import { allEnded } from "../../all-ended.ts";
import { Folder } from "../../checks/detection/folder.ts";
import { declaresDependencies, installCommands } from "../../checks/installs.ts";
import { type Revision, readAsText } from "../../checks/judges.ts";
import { printable } from "../../file-names.ts";
import { removeAll } from "../../files.ts";
import { writeMaskedPatch } from "../../secrets/masked-patch.ts";
import { filesOf, revisionsBetween } from "../git/tree-files.ts";
import type { LocalWorkspace } from "../local-workspace.ts";
import { type IgnoredFile, ignoredWork } from "../worktrees/ignored-work.ts";
import { leftOutOf } from "../worktrees/left-out.ts";
import { changedJudges } from "./originals.ts";

const maxFiles = 500;
const maxInlineBytes = 12 * 1024;

/** Plumbing reads none of the settings that make `git diff` pretty, and so unfit for `git apply`. */
const diffTree = ["diff-tree", "-r", "--find-renames", "--no-ext-diff", "--no-textconv", "--no-color"];

/**
 * Describes base..tree, with paths from the repository's root, and writes the patch file. A caller that has just
 * listed the workers' `ignored` files passes them in.
 */
export async function describeChanges(
  workspace: LocalWorkspace,
  tree: string,
  checks: readonly string[],
  ignored?: readonly IgnoredFile[],
): Promise<Changes> {
  const { git, base, paths } = workspace;
  const isRead = (path: string): boolean => readAsText.test(path) || declaresDependencies(path);
  const [files, diff, revisions] = await allEnded([
    git.list([...diffTree, "-z", "--raw", "--numstat", base, tree]).then(parseSummary),
    inlineDiff(workspace, tree),
    revisionsBetween(git, { from: base, to: tree }, isRead),
    writePatch(workspace, tree),
  ]);
  const judges = await changedJudges(workspace, revisions, checks);
  const weakening = new Set(
    [...judges].flatMap(([path, { canWeaken }]) => (canWeaken ? printable(path) : [])),
  );
  const affects = (path: string | undefined): boolean => path !== undefined && weakening.has(path);
  const install = await installsFor(workspace, tree, revisions);
  const leftOut = await leftOutOf(workspace, tree, ignored ?? (await ignoredWork(workspace, tree)));
  return {
    files: files.slice(0, maxFiles),
    fileCount: files.length,
    affectChecks: files
      .filter((file) => affects(file.path) || affects(file.from))
      .slice(0, maxFiles)
      .map((file) => file.path),
    ...(leftOut.length > 0 && { leftOut: leftOut.slice(0, maxFiles) }),
    ...(install.length > 0 && { install }),
    ...(diff !== undefined && { diff }),
    patchFile: paths.patchFile,
  };
}

/** Undefined if it is too long for a prompt. */
async function inlineDiff(workspace: LocalWorkspace, tree: string): Promise<string | undefined> {
  const file = await writeDiff(workspace, tree, []);
  const diff = (await stat(file)).size <= maxInlineBytes ? await readFile(file, "utf8") : undefined;
  await removeAll(file);
  return diff;
}

export async function writePatch(workspace: LocalWorkspace, tree: string): Promise<void> {
  const draft = await writeDiff(workspace, tree, ["--binary", "--full-index"]);
  await writeMaskedPatch(workspace, draft);
  await rename(draft, workspace.paths.patchFile);
}

/** In place, the workers have installed into the user's own directory. */
async function installsFor(
  { git, source, mode }: LocalWorkspace,
  tree: string,
  revisions: readonly Revision[],
): Promise<string[]> {
  if (mode === "in-place" || !revisions.some(({ path }) => declaresDependencies(path))) return [];
  const root = Folder.of(source.root, await filesOf(git, tree));
  return installCommands(revisions, root, root.below(source.prefix));
}

/** Git writes the file itself, so a diff of any size costs the host no memory. */
async function writeDiff(
  { git, base, paths }: LocalWorkspace,
  tree: string,
  options: string[],
): Promise<string> {
  await mkdir(paths.scratch, { recursive: true, mode: 0o700 });
  const file = join(paths.scratch, `diff-${randomUUID()}`);
  await git.run([...diffTree, "--patch", ...options, `--output=${file}`, base, tree]);
  return file;
}

const changeByStatus: Record<string, ChangedFile["change"]> = { A: "added", D: "deleted", R: "renamed" };

/** Git prints the raw entries of all files, and then their line counts in the same order. */
function parseSummary(fields: string[]): ChangedFile[] {
  let at = 0;
  const next = (): string => printable(fields[at++] ?? "");
  const named: Omit<ChangedFile, "added" | "removed">[] = [];
  while (fields[at]?.startsWith(":")) {
    const change = changeByStatus[next().split(" ")[4]?.[0] ?? ""] ?? "modified";
    named.push(change === "renamed" ? { from: next(), path: next(), change } : { path: next(), change });
  }
  return named.map((file) => {
    const [added, removed] = next().split("\t");
    if (file.change === "renamed") at += 2;
    return { ...file, added: Number(added) || 0, removed: Number(removed) || 0 };
  });
}
