import { copyFile, mkdir, readFile, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { onDisk, printable } from "../../file-names.ts";
import { entryAt, namesIn } from "../../files.ts";
import { kindOf } from "../file-kind.ts";
import { SUBMODULE } from "../git/snapshot.ts";
import { filesOf, linksAndSubmodules } from "../git/tree-files.ts";
import type { LocalWorkspace } from "../local-workspace.ts";
import { editedIn, wasEditedIn } from "./edited-files.ts";
import { dependencyFolders, matchExtras } from "./extras.ts";
import { type IgnoredFile, ignoredIn, outputFolder } from "./ignored-work.ts";
import { inWorktree, type Worktree, worktreeNumbers } from "./worktree.ts";
import { ownFile } from "./worktree-git.ts";

// Extras, ignored files and files in an empty submodule do not land. If a worker writes to one, the reviewer and the
// user must hear of it, and the file must outlive the worktree.

/** A folder with more files than this is taken for a tool's, in which only a worker's edit tool counts. */
const MOST_WATCHED_FILES = 200;
/** A larger file that only a command wrote is taken for a build's output, and is named but not kept. */
const LARGEST_KEPT_BYTES = 2 ** 20;

/** The size and time of each such file. */
async function stampsOf({ workspace, git, folder, state }: Worktree): Promise<Record<string, string>> {
  const ignored = await git.list([
    "ls-files",
    "-z",
    "--others",
    "--ignored",
    "--exclude-standard",
    "--directory",
  ]);
  const folders = [
    ...ignored.filter((path) => path.endsWith("/")),
    ...(await emptySubmodules(workspace, state.start)),
  ];
  const inFolders = await Promise.all(folders.map((path) => watchedFilesIn(folder, path)));
  const edited = (await editedIn(workspace, folder)).filter((path) =>
    folders.some((above) => path.startsWith(above)),
  );
  const isOpenCodes = matchExtras([]);
  const stamps: [string, string][] = [];
  for (const path of new Set([...state.extras, ...ignored, ...inFolders.flat(), ...edited])) {
    const entry = await entryAt(join(folder, path));
    if (entry?.isFile() && !isOpenCodes(path)) stamps.push([path, `${entry.size} ${entry.mtimeMs}`]);
  }
  return Object.fromEntries(stamps);
}

/** The submodules that the user has not checked out, each with a slash at its end. */
async function emptySubmodules(workspace: LocalWorkspace, commit: string): Promise<string[]> {
  const entries = await linksAndSubmodules(workspace, commit);
  return entries.filter(({ mode }) => mode === SUBMODULE).map(({ path }) => `${path}/`);
}

/** None if the folder is a tool's, or a repository that a command has fetched. */
export async function watchedFilesIn(root: string, top: string): Promise<string[]> {
  const files: string[] = [];
  const folders = [top];
  for (const folder of folders) {
    if (isToolsFolder(folder)) continue;
    const names = await namesIn(join(root, folder)).catch((): string[] => []);
    if (names.includes(".git") || files.length + folders.length + names.length > MOST_WATCHED_FILES)
      return [];
    for (const path of names.map((name) => folder + name))
      if ((await entryAt(join(root, path)))?.isDirectory()) folders.push(`${path}/`);
      else files.push(path);
  }
  return files;
}

function isToolsFolder(folder: string): boolean {
  return dependencyFolders.has(basename(folder)) || outputFolder.test(`${basename(folder)}/`);
}

/** To be called when a step begins. */
export async function watchLeftOut(worktree: Worktree): Promise<void> {
  await worktree.save({ stamps: await stampsOf(worktree) });
}

/** To be called when a step is handed in. */
export async function recordLeftOut(worktree: Worktree): Promise<void> {
  const { stamps: before, leftOut = [] } = worktree.state;
  if (!before) return;
  const now = await stampsOf(worktree);
  const edited = Object.keys({ ...before, ...now }).filter((path) => before[path] !== now[path]);
  if (edited.length > 0) await worktree.save({ leftOut: [...new Set([...leftOut, ...edited])] });
}

/** Copies those files to the run's folder, before the worktree is removed. Its latest stash becomes a patch there. */
export async function keepLeftOut(worktree: Worktree): Promise<void> {
  const { workspace, folder, name, state } = worktree;
  const kept = join(workspace.paths.leftOut, `worktree-${name}`);
  // What a reviewer's commands wrote is nobody's work.
  if (!state.underReview) await recordLeftOut(worktree);
  const wasEdited = await wasEditedIn(workspace, folder);
  const ignored = (await ignoredIn(worktree)).map(({ path }) => path);
  for (const path of new Set([...(state.leftOut ?? []), ...ignored])) {
    // Not through a link, which may lead anywhere.
    const entry = (await kindOf(folder, path)) === "file" && (await entryAt(join(folder, path)));
    if (!entry || (entry.size > LARGEST_KEPT_BYTES && !wasEdited(path))) continue;
    await mkdir(onDisk(dirname(join(kept, path))), { recursive: true, mode: 0o700 });
    await copyFile(onDisk(join(folder, path)), onDisk(join(kept, path)));
  }

  const stash = await stashAsPatch(worktree);
  if (!stash?.length) return;
  await mkdir(workspace.paths.leftOut, { recursive: true, mode: 0o700 });
  await writeFile(`${kept}.stash.patch`, stash);
}

/** Read by the host's git, which takes only the objects from the worktree's. */
async function stashAsPatch({ workspace, folder }: Worktree): Promise<Buffer | undefined> {
  const ref = await ownFile(folder, "refs/stash");
  const stash = ref && /^[0-9a-f]{40,64}$/m.exec(await readFile(ref, "latin1"))?.[0];
  if (!stash) return undefined;
  const git = workspace.git.withObjects(join(folder, ".git", "objects"));
  const diff = ["diff-tree", "--patch", "--binary", "--no-commit-id", "--no-ext-diff", "--no-textconv"];
  const tracked = await git.attempt([...diff, `${stash}^`, stash, "--"]);
  const untracked = await git.attempt([...diff, "--root", `${stash}^3`, "--"]);
  return Buffer.concat([tracked.stdout, untracked.stdout]);
}

/** What the run's workers edited, and the tree does not hold, the `ignored` files among it. */
export async function leftOutOf(
  workspace: LocalWorkspace,
  tree: string,
  ignored: readonly IgnoredFile[],
): Promise<string[]> {
  const edited = new Set<string>();
  for (const number of await worktreeNumbers(workspace))
    for (const path of await inWorktree(workspace, number, async ({ state }) => state.leftOut ?? []))
      edited.add(path);
  for (const { path } of ignored) edited.add(path);
  if (edited.size === 0) return [];
  for (const path of await filesOf(workspace.git, tree)) edited.delete(path);
  return [...edited].sort().map(printable);
}
