import { realpath } from "node:fs/promises";
import { join, relative, sep } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { CommandResult, WorktreeOpening } from "../../../contract/workspace.ts";
import { runRecorded } from "../../checks/orphans.ts";
import { copyEnvFiles } from "../../environment/env-files.ts";
import { virtualenvCommand } from "../../environment/python/virtualenv.ts";
import { type EnvironmentRecord, readEnvironmentRecord } from "../../environment/record.ts";
import { removeAll } from "../../files.ts";
import { commandOptions } from "../command-options.ts";
import { pathsBetween } from "../git/history.ts";
import { tipOf } from "../local-workspace.ts";
import { restoreCargoBuilds } from "./cargo-builds.ts";
import { carryInto, untrackedIn } from "./extras.ts";
import { dependsOnCode } from "./install-inputs.ts";
import { runSetup } from "./installing.ts";
import { entriesBeyondCommit } from "./leftovers.ts";
import { copyOf } from "./links.ts";
import { finishPendingMerge } from "./merging.ts";
import { checkOut, isIntact, type Worktree } from "./worktree.ts";

export interface WorktreeNeeds {
  readonly setup: readonly string[];
  /** Globs, relative to the project. */
  readonly carry: readonly string[];
  /** For each setup command. */
  readonly timeoutMs: number;
}

/**
 * Brings a worktree to the branch's tip, or to another commit. Setup counts as done only once all of it has passed.
 * After a failure or a crash it starts over, and so it does when `setup` or `carry` has changed.
 */
export async function openWorktree(
  worktree: Worktree,
  needs: WorktreeNeeds,
  signal?: AbortSignal,
  commit?: string,
): Promise<WorktreeOpening> {
  signal?.throwIfAborted();
  const { workspace, state } = worktree;
  await finishPendingMerge(worktree);
  const isFresh = !(await isIntact(worktree));
  // With no extras, the checkout removes what the old setup made and git does not ignore.
  if (state.stage !== "absent" && hasOtherSetup(worktree, needs))
    await worktree.save({ stage: "created", extras: [] });
  const preparedFor = state.stage === "set-up" ? state.start : workspace.base;
  const tip = commit ?? (await tipOf(workspace));
  await checkOut(worktree, tip);
  const directory = await realpath(worktree.directory);
  const record = await readEnvironmentRecord(workspace.home, workspace.runId);
  const run = async (command: string): Promise<CommandResult> =>
    runRecorded(
      worktree.commands,
      command,
      await commandOptions(workspace, directory, needs.timeoutMs, signal),
    );

  const runAll = async (commands: readonly string[]): Promise<CommandResult | undefined> => {
    for (const command of commands) {
      const result = await run(command);
      if (result.status !== "passed") return result;
    }
    return undefined;
  };

  const isSetUp = state.stage === "set-up";
  // The checks get the user's `.env` files as they are now, and a worker finds none that an interrupted setup left.
  if (!isSetUp || worktree.name === "check") await removeEnvFiles(worktree, record);
  if (!isSetUp) {
    const setUpWith = { setup: [...needs.setup], carry: [...needs.carry] };
    await worktree.save({ setUpWith, extras: await carryInto(workspace, worktree.folder, needs.carry) });
  }

  const builds = await restoreCargoBuilds(worktree);
  if (builds.length > 0) await addExtras(worktree, builds);

  const copy = await copyOf(worktree);
  const virtualenvs = record.python.map((python) => virtualenvCommand(python, copy));
  const setup = isSetUp ? [] : [...virtualenvs, ...needs.setup];
  const changed = record.updates.length > 0 ? await pathsBetween(workspace.git, preparedFor, tip) : [];
  const updates = record.updates.filter(({ inputs }) => inputs.some((path) => changed.includes(path)));

  const prepare = async (): Promise<CommandResult | undefined> => {
    const failure = isSetUp
      ? undefined
      : ((await runAll(virtualenvs)) ??
        (await runSetup(worktree, { commands: needs.setup, commit: tip, isFresh, run: runAll, signal })));
    if (!failure) for (const { command } of updates) await run(command);
    return failure;
  };
  const isNoted = worktree.name === "check" && setup.length + updates.length > 0;
  const failure = await withEnvFiles(worktree, record, () =>
    isNoted ? noteMade(worktree, tip, prepare) : prepare(),
  );
  if (failure) return { status: "setup_failed", result: failure };

  if (setup.length + updates.length > 0) {
    await addExtras(worktree, [
      ...record.python.map(({ virtualenv }) => virtualenv),
      ...(await untrackedIn(worktree.git)),
    ]);
    // Undoes what setup did to tracked files, such as a rewritten lock file.
    await checkOut(worktree, tip);
  }
  if (!isSetUp) await worktree.save({ stage: "set-up" });
  return { status: "open", directory };
}

export function hasOtherSetup({ state: { setUpWith } }: Worktree, { setup, carry }: WorktreeNeeds): boolean {
  return setUpWith !== undefined && !isDeepStrictEqual(setUpWith, { setup, carry });
}

/** Records what setup adds, to tell it from what checks leave. What a failed setup left is not kept. */
async function noteMade(
  worktree: Worktree,
  commit: string,
  setUp: () => Promise<CommandResult | undefined>,
): Promise<CommandResult | undefined> {
  const { stage, madeBySetup = [] } = worktree.state;
  const earlier = stage === "set-up" ? madeBySetup : [];
  await worktree.save({ madeBySetup: earlier, setupReadsCode: undefined });
  const before = new Set(await entriesBeyondCommit(worktree));
  const failure = await setUp();
  if (failure) return failure;
  const made = [...earlier, ...(await entriesBeyondCommit(worktree)).filter((path) => !before.has(path))];
  const setupReadsCode = await dependsOnCode(worktree.workspace.git, commit, made);
  await worktree.save({ madeBySetup: made, setupReadsCode });
  return undefined;
}

/** Only the check directory keeps them afterwards. */
async function withEnvFiles<Result>(
  worktree: Worktree,
  { envFiles }: EnvironmentRecord,
  work: () => Promise<Result>,
): Promise<Result> {
  const copied = await copyEnvFiles(envFiles, await copyOf(worktree));
  if (copied.length > 0) await addExtras(worktree, copied);
  try {
    return await work();
  } finally {
    if (worktree.name !== "check") for (const path of copied) await removeAll(join(worktree.folder, path));
  }
}

async function removeEnvFiles(
  { workspace, folder, state }: Worktree,
  { envFiles }: EnvironmentRecord,
): Promise<void> {
  const paths = envFiles.map((file) => relative(workspace.source.root, file).replaceAll(sep, "/"));
  for (const path of paths) if (state.extras.includes(path)) await removeAll(join(folder, path));
}

function addExtras(worktree: Worktree, paths: readonly string[]): Promise<void> {
  return worktree.save({ extras: [...new Set([...worktree.state.extras, ...paths])] });
}
