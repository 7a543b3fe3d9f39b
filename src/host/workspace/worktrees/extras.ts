/** Extras are the files that a worktree needs and the result must not hold: config, carried files, what setup made. */
import { constants, copyFile, mkdir, readlink, stat, symlink } from "node:fs/promises";
import { dirname, join } from "node:path";
import {
  configFolders,
  instructionsAndConfig,
  listIgnored,
  requestedFiles,
} from "../../environment/ignored-files.ts";
import { writtenByInstall } from "../../environment/python/virtualenv.ts";
import type { Copy } from "../../environment/redirect.ts";
import { onDisk } from "../../file-names.ts";
import { entryAt, foldersAbove, ifPresent, removeAll } from "../../files.ts";
import type { Git } from "../git/git.ts";
import type { LocalWorkspace } from "../local-workspace.ts";
import { copyOf, targetIn } from "./links.ts";

/** Folders that tools fill and nobody edits. */
export const dependencyFolders: ReadonlySet<string> = new Set([
  "node_modules",
  "bower_components",
  ".pnpm-store",
  ".venv",
  "venv",
  "__pycache__",
  ".pytest_cache",
  ".mypy_cache",
  ".ruff_cache",
  ".tox",
  ".gradle",
  ".next",
  ".turbo",
  ".cache",
  "target",
]);

/** OpenCode writes these whenever it opens a directory that has config. */
const writtenByOpenCode =
  /(^|\/)\.opencode\/(node_modules(\/|$)|(package(-lock)?\.json|bun\.lock|\.gitignore)$)/;

function configPaths(prefix: string): string[] {
  return configFolders(prefix).flatMap((folder) =>
    ["opencode.json", "opencode.jsonc", ".opencode"].map((name) => folder + name),
  );
}

function isWithin(paths: ReadonlySet<string>, path: string): boolean {
  return paths.has(path) || foldersAbove(path).some((folder) => paths.has(folder));
}

export function isOpenCodeConfig(path: string, prefix: string): boolean {
  return path.includes("opencode") && isWithin(new Set(configPaths(prefix)), path);
}

export function matchExtras(extras: readonly string[]): (path: string) => boolean {
  const paths = new Set(extras);
  return (path) => isWithin(paths, path) || writtenByOpenCode.test(path);
}

/** Copies into a worktree what git ignores and a worker needs, and returns its paths. */
export async function carryInto(
  workspace: LocalWorkspace,
  folder: string,
  carry: readonly string[],
): Promise<string[]> {
  const { root, prefix } = workspace.source;
  const checkout = { root, prefix, git: workspace.projectGit };
  const config = configPaths(prefix);
  const listing = ["ls-files", "-z", "--others", "--exclude=node_modules", "--"];
  const ignored = await listIgnored(checkout);
  const installed = ignored.filter((path) => writtenByInstall.test(path));
  const files = [
    ...(await checkout.git.list([
      ...listing,
      ...[...config, ...installed].map((path) => `:(literal)${path}`),
    ])),
    ...(await instructionsAndConfig(ignored, checkout, workspace.env)),
    ...(await requestedFiles(checkout, carry)),
  ].map((path) => path.replace(/\/$/, ""));
  const modules = config.filter((path) => path.endsWith(".opencode")).map((path) => `${path}/node_modules`);

  const copy = await copyOf({ workspace, folder });
  const placed: string[] = [];
  for (const path of new Set([...files, ...modules])) {
    // Below a link the worktree's path may be the user's own file, which must not be replaced.
    if (await isBelowLink(folder, path)) continue;
    if (await place(copy, path)) placed.push(path);
  }
  return placed;
}

async function isBelowLink(worktree: string, path: string): Promise<boolean> {
  for (const folder of foldersAbove(path)) {
    if ((await entryAt(join(worktree, folder)))?.isSymbolicLink()) return true;
  }
  return false;
}

/** Files are copied and folders are linked. A link keeps its meaning, whether it points inside or outside. */
async function place(copy: Copy, path: string): Promise<boolean> {
  const [from, to] = [join(copy.checkout, path), join(copy.worktree, path)];
  const entry = await entryAt(from);
  if (!entry || (entry.isDirectory() && (await entryAt(to)))) return entry !== undefined;
  await removeAll(to);
  await mkdir(onDisk(dirname(to)), { recursive: true });
  if (entry.isFile()) {
    await copyFile(onDisk(from), onDisk(to), constants.COPYFILE_FICLONE);
    return true;
  }
  const kind = (await ifPresent(stat(onDisk(from))))?.isDirectory() ? "junction" : "file";
  await symlink(
    entry.isSymbolicLink() ? targetIn(copy, path, await readlink(onDisk(from))) : from,
    onDisk(to),
    kind,
  );
  return true;
}

/**
 * What a worktree holds beyond its commit. Only dependency folders are named whole: a worker may add a file beside
 * one that setup made. Ignored files are named too, in case a step rewrites `.gitignore`.
 */
export async function untrackedIn(git: Git): Promise<string[]> {
  const listing = ["ls-files", "-z", "--others", "--exclude-standard"];
  const [plain, ignored] = await Promise.all([
    git.list(listing),
    git.list([...listing, "--ignored", "--directory"]),
  ]);
  const whole = (path: string): string | undefined =>
    foldersAbove(path).find((folder) => dependencyFolders.has(folder.slice(folder.lastIndexOf("/") + 1)));
  return [
    ...plain.map((path) => whole(path) ?? path.replace(/\/$/, "")),
    ...ignored.flatMap((path) => (path.endsWith("/") ? (whole(path) ?? []) : path)),
  ];
}
