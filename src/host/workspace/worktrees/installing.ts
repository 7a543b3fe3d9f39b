// An install of JavaScript packages fills each directory anew, so its result is cached. Other ecosystems keep their
// packages outside the project, where every directory finds them.
import { once } from "node:events";
import { join } from "node:path";
import type { CommandResult } from "../../../contract/workspace.ts";
import { allEnded } from "../../all-ended.ts";
import { breakHardLinks } from "../../cache/folders.ts";
import { keyOf, keyOfFiles, keyOfMachine } from "../../cache/keys.ts";
import { cacheOf } from "../../cache/open-cache.ts";
import { PackageCopy, restorePackages, sparePackages, storePackages } from "../../cache/packages.ts";
import { readEnvironmentRecord } from "../../environment/record.ts";
import { readRecord, removeAll, writeRecord } from "../../files.ts";
import { treeOf } from "../git/history.ts";
import { entriesOf } from "../git/tree-files.ts";
import { dependsOnCode, installs, plugAndPlay, readByInstall } from "./install-inputs.ts";
import { entriesBeyondCommit } from "./leftovers.ts";
import type { Worktree } from "./worktree.ts";

const packageManager = /(^|&& )(npm|pnpm|yarn|bun) /;
/** These may link packages to a store, which the user's own projects share. */
const installsFromStore = /\b(pnpm|yarn|bun)\b.* (ci|i|install)\b|\byarn$/;

/** The installs under way in this process, by key. A second directory waits for the first, and copies its result. */
const underWay = new Map<string, Promise<unknown>>();

export interface Setup {
  readonly commands: readonly string[];
  /** What the worktree has checked out. */
  readonly commit: string;
  /** No worker and no check has been in the worktree. */
  readonly isFresh: boolean;
  /** Runs commands until one fails, and returns that one's result. */
  run(commands: readonly string[]): Promise<CommandResult | undefined>;
  readonly signal?: AbortSignal | undefined;
}

/** Runs the setup, but takes from the cache what its first installs make. Returns the result of a command that fails. */
export async function runSetup(worktree: Worktree, setup: Setup): Promise<CommandResult | undefined> {
  const { commands } = setup;
  const run: Setup["run"] = async (some) => {
    const failure = await setup.run(some);
    if (!failure && some.some((command) => installsFromStore.test(command))) {
      const paths = await entriesBeyondCommit(worktree);
      await allEnded(paths.map((path) => breakHardLinks(join(worktree.folder, path))));
    }
    return failure;
  };
  const isCached = (command: string): boolean => installs.test(command) && packageManager.test(command);
  const start = commands.findIndex(isCached);
  // An earlier command may prepare the install in any way.
  if (start < 0 || !commands.slice(0, start).every((command) => installs.test(command))) return run(commands);
  const end = [...commands, ""].findIndex((command, at) => at > start && !isCached(command));
  return (
    (await run(commands.slice(0, start))) ??
    (await install(worktree, { ...setup, run, commands: commands.slice(start, end) })) ??
    (await run(commands.slice(end)))
  );
}

/** Hands the worktree's untouched packages on, once nothing runs there any more. */
export async function releasePackages(worktree: Worktree): Promise<void> {
  const copy = await readRecord(recordOf(worktree), PackageCopy);
  await removeAll(recordOf(worktree));
  if (copy) await sparePackages(await cacheOf(worktree.workspace), worktree.folder, copy);
}

function recordOf({ index }: Worktree): string {
  return `${index}.packages.json`;
}

async function install(worktree: Worktree, setup: Setup): Promise<CommandResult | undefined> {
  const { workspace, folder, git } = worktree;
  const { commands, commit, signal } = setup;
  const [cache, keys] = await Promise.all([cacheOf(workspace), keysOf(worktree, setup)]);

  async function restore(): Promise<boolean> {
    const copy =
      (await restorePackages(cache, keys.ofManifests, folder)) ??
      (await restorePackages(cache, keys.ofTree, folder));
    if (copy) await writeRecord(recordOf(worktree), copy);
    return copy !== undefined;
  }

  async function installAndStore(): Promise<CommandResult | undefined> {
    const before = new Set(await entriesBeyondCommit(worktree));
    const failure = await setup.run(commands);
    const made = (await entriesBeyondCommit(worktree)).filter((path) => !before.has(path));
    if (failure || made.length === 0) return failure;
    if ([...made, ...keys.manifests].some((path) => plugAndPlay.test(path))) return undefined;
    const isForOneTree = await dependsOnCode(workspace.git, commit, made);
    // No other directory is likely to have the very same work in it.
    if (isForOneTree && keys.tree !== (await treeOf(git, workspace.base))) return undefined;
    const copy = await storePackages(cache, isForOneTree ? keys.ofTree : keys.ofManifests, { git, made });
    if (copy) await writeRecord(recordOf(worktree), copy);
    return undefined;
  }

  if (await restore()) return undefined;
  const key = `${workspace.home.root} ${keys.ofTree}`;
  const other = underWay.get(key);
  if (other) {
    signal?.throwIfAborted();
    await Promise.race([other, ...(signal ? [once(signal, "abort")] : [])]);
    signal?.throwIfAborted();
    return (await restore()) ? undefined : setup.run(commands);
  }
  if (!setup.isFresh) return setup.run(commands);
  const installing = installAndStore().finally(() => underWay.delete(key));
  underWay.set(key, Promise.allSettled([installing]));
  return installing;
}

/** One key for an install that reads only manifests, and one for an install that may read any file. */
async function keysOf(
  { workspace, state }: Worktree,
  { commands, commit }: Setup,
): Promise<{ tree: string; manifests: string[]; ofManifests: string; ofTree: string }> {
  const { git, home, runId, source, env } = workspace;
  const ofExtras = (paths: string[]): Promise<string> =>
    keyOfFiles(paths.map((path) => join(source.root, path)));
  const [record, machine, entries, tree, ignoredManifests, extras] = await Promise.all([
    readEnvironmentRecord(home, runId),
    keyOfMachine(env),
    entriesOf(git, commit, (path) => readByInstall.test(path)),
    treeOf(git, commit),
    ofExtras(state.extras.filter((path) => readByInstall.test(path))),
    ofExtras(state.extras),
  ]);
  const manifests = [...entries.values()];
  const ofManifests = keyOf(
    commands,
    source,
    record.env,
    record.sandbox,
    machine,
    manifests,
    ignoredManifests,
  );
  return { tree, manifests: [...entries.keys()], ofManifests, ofTree: keyOf(ofManifests, tree, extras) };
}
