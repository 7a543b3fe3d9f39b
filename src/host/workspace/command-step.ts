// A workflow's own command, such as a formatter or a generator, whose changes become part of the result.
import { createHash } from "node:crypto";
import { join } from "node:path";
import { z } from "zod";
import { CommandResult } from "../../contract/workspace.ts";
import { runRecorded } from "../checks/orphans.ts";
import { readRecord, writeRecord } from "../files.ts";
import { failedInSetup, openCheckDirectory } from "./checking/check-directory.ts";
import { commandOptions } from "./command-options.ts";
import { commitTree, treeOf } from "./git/history.ts";
import { entriesBetween, treeWith } from "./git/tree-files.ts";
import { branchRef, type LocalWorkspace, setRef, tipOf } from "./local-workspace.ts";
import { projectTree } from "./project-tree.ts";
import { inWorktree, type Worktree, workTree } from "./worktrees/worktree.ts";
import type { WorktreeNeeds } from "./worktrees/worktree-opening.ts";

export interface CommandStep {
  readonly key: string;
  readonly command: string;
  readonly timeoutMs: number;
  readonly preparation: Omit<WorktreeNeeds, "timeoutMs">;
}

const CommandOutcome = z.object({
  tree: z.string(),
  result: CommandResult,
  /** The branch before and after. Missing if it stays where it is. */
  move: z.object({ from: z.string(), to: z.string() }).optional(),
});
type CommandOutcome = z.infer<typeof CommandOutcome>;

/** The outcome is saved before the branch moves, so under one key the command's changes are committed once. */
export function runCommandStep(
  workspace: LocalWorkspace,
  step: CommandStep,
  signal?: AbortSignal,
): Promise<Omit<CommandOutcome, "move">> {
  const inPlace = workspace.mode === "in-place";
  const id = createHash("sha256").update(step.key).digest("hex").slice(0, 32);
  const file = join(workspace.paths.state, `command-${id}.json`);
  return inWorktree(workspace, inPlace ? 1 : "check", async (worktree) => {
    const outcome =
      (await readRecord(file, CommandOutcome)) ??
      (await (inPlace ? runInPlace : runOnTip)(worktree, step, signal));
    await writeRecord(file, outcome);
    const { tree, result, move } = outcome;
    if (move && (await tipOf(workspace)) === move.from)
      await setRef(workspace, branchRef(workspace), move.to);
    return { tree, result };
  });
}

async function runOnTip(
  worktree: Worktree,
  step: CommandStep,
  signal?: AbortSignal,
): Promise<CommandOutcome> {
  const { workspace } = worktree;
  const { git } = workspace;
  const { command, timeoutMs, preparation } = step;
  const tip = await tipOf(workspace);
  const unchanged = await treeOf(git, tip);
  const opening = await openCheckDirectory(worktree, tip, { ...preparation, timeoutMs }, signal);
  if (opening.status === "setup_failed")
    return { tree: unchanged, result: failedInSetup(command, opening.result) };

  const before = await workTree(worktree);
  const options = await commandOptions(workspace, opening.directory, timeoutMs, signal);
  const result = await runRecorded(worktree.commands, command, options);
  if (result.status !== "passed") return { tree: unchanged, result };
  const tree = await treeWith(workspace, tip, await entriesBetween(git, before, await workTree(worktree)));
  if (tree === unchanged) return { tree, result };
  const message = `Run ${options.mask?.(command) ?? command}`;
  return { tree, result, move: { from: tip, to: await commitTree(git, tree, [tip], message) } };
}

/** What it writes stays in the user's files, and is not counted as the next step's work. */
async function runInPlace(
  worktree: Worktree,
  { command, timeoutMs }: CommandStep,
  signal?: AbortSignal,
): Promise<CommandOutcome> {
  const { workspace } = worktree;
  const options = await commandOptions(workspace, workspace.project, timeoutMs, signal);
  const result = await runRecorded(worktree.commands, command, options);
  const tree = await projectTree(workspace);
  await worktree.save({ start: tree });
  return { tree, result };
}
