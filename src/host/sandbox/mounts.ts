import { existsSync } from "node:fs";
import { join } from "node:path";
import { type Environment, homeOf } from "../../contract/home.ts";
import { readableFolders } from "../environment/folders.ts";
import { isInside, realPath } from "../environment/paths.ts";
import type { Territory } from "./territory.ts";
import { startupFiles } from "./users-files.ts";

/** What only some commands must leave alone. */
export interface ExtraLimits {
  readonly readOnly: readonly string[];
  readonly hiddenFiles: readonly string[];
  /** For a command in the user's own directory: how their files are kept as they are. Unset, it may write them. */
  readonly checkout?: "overlay" | "read-only";
  /** Where an overlay keeps what is written, for later commands to see. Unset, it is gone when the command ends. */
  readonly layer?: { readonly writes: string; readonly work: string };
}

/** Bubblewrap's options that make the user's checkout read-only, unless the command runs there, and hide the relay's home. */
export function mountOptions(
  { checkout, gitFolder, worktree, relayHome, runFolder }: Territory,
  env: Environment,
  extra: ExtraLimits = { readOnly: [], hiddenFiles: [] },
  builds: readonly { own: string; path: string }[] = [],
): string[] {
  const overlaid = extra.checkout === "overlay" ? [checkout] : [];
  const layer = extra.layer ? ["--overlay", extra.layer.writes, extra.layer.work] : ["--tmp-overlay"];
  const ofUser = (worktree || extra.checkout ? [checkout, gitFolder ?? checkout] : []).filter(
    (folder) => !overlaid.includes(folder),
  );
  // In a checkout that is the home folder, these are the project's files.
  const startup = startupFiles(env).filter((path) => !isInside(checkout, realPath(path)));
  const readOnly = [...new Set(ofUser), ...extra.readOnly, ...startup, runFolder];
  const writable =
    worktree || extra.checkout
      ? [...(worktree ? [worktree] : []), ...cachesInside(checkout, env)]
      : [checkout].filter((folder) => isInside(relayHome, folder));
  const present = (paths: readonly string[]): string[] =>
    paths.filter((path) => existsSync(path)).map(realPath);

  const mounts = [
    ...present(readOnly).map((path) => ({ path, options: ["--ro-bind", path, path] })),
    ...overlaid.map((path) => ({ path, options: ["--overlay-src", path, ...layer, path] })),
    ...present(writable).map((path) => ({ path, options: ["--bind", path, path] })),
    ...builds.map(({ own, path }) => ({ path, options: ["--bind", own, path] })),
    ...present(extra.hiddenFiles).map((path) => ({ path, options: ["--ro-bind", "/dev/null", path] })),
    // The whole folder is covered, since a cover on a file falls off when the hub replaces that file.
    { path: relayHome, options: ["--tmpfs", relayHome] },
  ];
  return [
    // A mount covers those below it that came earlier, so outer folders go first.
    ...mounts.sort((a, b) => a.path.length - b.path.length).flatMap(({ options }) => options),
    // Otherwise pnpm takes the worktree for a disk of its own, and starts an empty store in it.
    ...["--remount-ro", relayHome],
  ];
}

/** Tools need these, also when the checkout is the user's home folder. */
function cachesInside(checkout: string, env: Environment): string[] {
  const userHome = realPath(homeOf(env));
  const caches = isInside(checkout, userHome)
    ? [env.XDG_CACHE_HOME || join(userHome, ".cache"), join(userHome, ".npm"), ...readableFolders(env)]
    : [];
  return [env.TMPDIR || "/tmp", ...caches]
    .map(realPath)
    .filter((folder) => folder !== checkout && isInside(checkout, folder));
}
