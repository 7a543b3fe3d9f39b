import { existsSync } from "node:fs";
import { lstat, readdir } from "node:fs/promises";
import { join } from "node:path";
import type { Environment } from "../../contract/home.ts";
import { isInside } from "../environment/paths.ts";
import { onDisk, printable } from "../file-names.ts";
import { Git } from "../workspace/git/git.ts";
import { watchedFilesIn } from "../workspace/worktrees/left-out.ts";
import type { Territory } from "./territory.ts";

/** For each path, a text that changes when the file does. */
type Stamps = Map<string, string>;

/** A commit, a switch of branch or a new setting changes one of these. */
const gitFiles = [".git/HEAD", ".git/logs/HEAD", ".git/config"];

/**
 * Notes how the user's files are now, and returns the function that lists those which have changed since. It only
 * reads. It passes over the ignored folders that tools fill.
 */
export async function watchCheckout(
  territory: Territory,
  env: Environment,
): Promise<() => Promise<string[]>> {
  const before = await stampsOf(territory, env);
  return async () => {
    const after = await stampsOf(territory, env);
    const paths = new Set([...before.keys(), ...after.keys()]);
    return [...paths]
      .filter((path) => before.get(path) !== after.get(path))
      .map(printable)
      .sort();
  };
}

async function stampsOf({ checkout, relayHome }: Territory, env: Environment): Promise<Stamps> {
  const paths = existsSync(join(checkout, ".git"))
    ? [...gitFiles, ...(await unlikeHead(checkout, env))]
    : await filesBelow(checkout, "");
  const stamps: Stamps = new Map();
  for (const path of paths) {
    const file = join(checkout, path);
    if (isInside(relayHome, file) && !isInside(relayHome, checkout)) continue;
    const entry = await lstat(onDisk(file)).catch(() => undefined);
    stamps.set(path, entry?.isDirectory() ? "folder" : `${entry?.ino} ${entry?.size} ${entry?.ctimeMs}`);
  }
  return stamps;
}

/** Every file that is modified, deleted, untracked or ignored. Any other enters this list when it changes. */
async function unlikeHead(checkout: string, env: Environment): Promise<string[]> {
  const options = ["--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignored=matching"];
  const entries = await Git.in(checkout, env).list(["status", ...options]);
  const paths = entries.map((entry) => entry.slice("XY ".length));
  const folders = paths.filter((path) => path.endsWith("/"));
  return [...paths, ...(await Promise.all(folders.map((path) => watchedFilesIn(checkout, path)))).flat()];
}

async function filesBelow(root: string, folder: string): Promise<string[]> {
  const entries = await readdir(join(root, folder), { withFileTypes: true }).catch(() => []);
  const files = entries.map((entry) => {
    const path = `${folder}${entry.name}`;
    return entry.isDirectory() && entry.name !== "node_modules" ? filesBelow(root, `${path}/`) : [path];
  });
  return (await Promise.all(files)).flat();
}
