import { join } from "node:path";
import { RelayError } from "../../contract/errors.ts";
import { entryAt, namesIn } from "../files.ts";
import { Git } from "./git/git.ts";
import type { HostEnvironment } from "./local-workspace.ts";
import type { Source } from "./source.ts";
import { dependencyFolders } from "./worktrees/extras.ts";

/** Outside git nothing says what belongs to the project, and the folder may be a whole home or disk. */
const MAX_FILES = 50_000;
const MAX_GIGABYTES = 1;

const orInPlace = 'To let the team edit your files directly, set "isolation": "none" in your own settings.';

/** Throws if a run cannot have worktrees. It never works in place instead: that is for the user to choose. */
export async function requireIsolable(source: Source, { env, home }: HostEnvironment): Promise<void> {
  const version = await Git.in(source.root, env).run(["version"]);
  const [major = 0, minor = 0] = version.match(/\d+/g)?.map(Number) ?? [];
  if (major < 2 || (major === 2 && minor < 38)) {
    const message = `A run's worktrees need git 2.38 or newer, and this is ${version}. Upgrade git. ${orInPlace}`;
    throw new RelayError("INVALID_INPUT", message);
  }
  if (!source.repository && (await isTooLarge(source.root, home.root))) {
    throw new RelayError(
      "LIMIT_EXCEEDED",
      `${source.root} is not in a git repository, and holds more than ${MAX_FILES} files or ${MAX_GIGABYTES} GB, too much to copy for a run. Open the project's own folder, or run \`git init\` and list what is not source in .gitignore. ${orInPlace}`,
    );
  }
}

/** Stops counting at the limit. */
async function isTooLarge(root: string, relayHome: string): Promise<boolean> {
  const folders = [root];
  let files = 0;
  let bytes = 0;
  for (const folder of folders) {
    // Git skips a folder that it cannot read, too.
    const names = await namesIn(folder).catch(() => []);
    const paths = names
      .filter((name) => name !== ".git" && !dependencyFolders.has(name))
      .map((name) => join(folder, name))
      .filter((path) => path !== relayHome);
    for (const [path, entry] of await Promise.all(
      paths.map(async (path) => [path, await entryAt(path)] as const),
    )) {
      if (entry?.isDirectory()) folders.push(path);
      else {
        files += 1;
        bytes += entry?.size ?? 0;
      }
    }
    if (files > MAX_FILES || bytes > MAX_GIGABYTES * 2 ** 30) return true;
  }
  return false;
}
