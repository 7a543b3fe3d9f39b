/** Extras are the files that a lane needs and the result must not hold: config, carried files, what setup made. */
import { constants, copyFile, mkdir, readlink, stat, symlink } from "node:fs/promises";
import { dirname, isAbsolute, join, relative, resolve } from "node:path";
import { RelayError } from "../../contract/errors.ts";
import { entryAt, foldersAbove, ifPresent, removeAll } from "./files.ts";
import type { Git } from "./git.ts";
import type { LocalWorkspace } from "./local-workspace.ts";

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
  const folders = ["", ...foldersAbove(prefix).map((folder) => `${folder}/`)];
  return folders.flatMap((folder) =>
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

/** Copies the project's untracked OpenCode config and its `carry` files into a lane, and returns their paths. */
export async function carryInto(
  workspace: LocalWorkspace,
  lane: string,
  carry: readonly string[],
): Promise<string[]> {
  const { root, prefix } = workspace.source;
  const config = configPaths(prefix);
  const listing = ["ls-files", "-z", "--others", "--exclude=node_modules", "--"];
  const files = [
    ...(await workspace.projectGit.list([...listing, ...config.map((path) => `:(literal)${path}`)])),
    ...(await carriedFiles(workspace, carry)),
  ].map((path) => path.replace(/\/$/, ""));
  const modules = config.filter((path) => path.endsWith(".opencode")).map((path) => `${path}/node_modules`);

  const placed: string[] = [];
  for (const path of new Set([...files, ...modules])) {
    // Below a link the lane's path is the user's own file, which must not be replaced.
    if (await isBelowLink(lane, path)) continue;
    if (await place(root, path, join(lane, path))) placed.push(path);
  }
  return placed;
}

async function carriedFiles(
  { projectGit, source }: LocalWorkspace,
  carry: readonly string[],
): Promise<string[]> {
  if (carry.length === 0) return [];
  const globs = carry
    .map((glob) => `:(glob)${source.prefix}${glob}`)
    .flatMap((glob) => [glob, `${glob.replace(/\/$/, "")}/**`]);
  try {
    return await projectGit.list(["ls-files", "-z", "--others", "--", ...globs]);
  } catch (cause) {
    const message = `git cannot match "carry": ${JSON.stringify(carry)}. Use globs of files inside the repository.`;
    throw new RelayError("INVALID_SETTINGS", message, { cause });
  }
}

async function isBelowLink(lane: string, path: string): Promise<boolean> {
  for (const folder of foldersAbove(path)) {
    if ((await entryAt(join(lane, folder)))?.isSymbolicLink()) return true;
  }
  return false;
}

/** Files are copied and folders are linked. A link keeps its meaning, whether it points inside or outside. */
async function place(root: string, path: string, to: string): Promise<boolean> {
  const from = join(root, path);
  const entry = await entryAt(from);
  if (!entry || (entry.isDirectory() && (await entryAt(to)))) return entry !== undefined;
  await removeAll(to);
  await mkdir(dirname(to), { recursive: true });
  if (entry.isFile()) {
    await copyFile(from, to, constants.COPYFILE_FICLONE);
    return true;
  }
  const written = entry.isSymbolicLink() ? await readlink(from) : from;
  const target = resolve(dirname(from), written);
  const staysInside = !isAbsolute(written) && !relative(root, target).startsWith("..");
  const kind = (await ifPresent(stat(from)))?.isDirectory() ? "junction" : "file";
  await symlink(staysInside ? written : target, to, kind);
  return true;
}

/**
 * What a lane holds beyond its commit. Only dependency folders are named whole: a worker may add a file beside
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
