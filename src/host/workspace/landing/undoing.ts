import { messageOf, RelayError } from "../../../contract/errors.ts";
import type { Undoing } from "../../../contract/landing.ts";
import { listed } from "../../../contract/text.ts";
import { printable } from "../../file-names.ts";
import { conflictPath, pathsBetween } from "../git/history.ts";
import type { LocalWorkspace } from "../local-workspace.ts";
import { runPaths } from "../record.ts";
import { inheritModes } from "../worktrees/layout.ts";
import { readAppliedChange } from "./applied-change.ts";
import { applyToDisk } from "./applying.ts";
import { inUserTree, writeLandingRecord } from "./landing-record.ts";
import { describeOperation, readPosition } from "./position.ts";

/** A change may have thousands of files, and the hub stores the list. */
const MAX_LISTED_FILES = 500;

/** Takes the change of the run `runId` out of the user's files, all or nothing. It touches no index and no ref. */
export function undo(workspace: LocalWorkspace, runId: string, signal?: AbortSignal): Promise<Undoing> {
  return inUserTree(
    workspace,
    (last) => (last?.applied && last.trees ? undone(workspace, last.trees) : takeOut(workspace, runId)),
    signal,
  ).catch((error: unknown) => {
    if (error instanceof RelayError && (error.code === "CONFLICT" || error.code === "NOT_FOUND"))
      return { status: "refused", reason: messageOf(error) };
    throw error;
  });
}

async function takeOut(workspace: LocalWorkspace, runId: string): Promise<Undoing> {
  const operation = describeOperation({}, await readPosition(workspace.user));
  if (operation) return { status: "refused", reason: `${operation} Finish that, and undo again.` };
  const paths = runPaths(workspace.home, runId);
  const change = await readAppliedChange(workspace, { runId, paths });
  await inheritModes(workspace, paths);

  const merge = await applyToDisk(workspace, { from: change.after, to: change.before }, async (written) => {
    const { before, after } = written;
    if (before !== after)
      await writeLandingRecord(workspace, { tip: workspace.base, applied: true, trees: { before, after } });
  });
  const overlaps = [...new Set(merge.collisions.map(conflictPath))].map(printable);
  if (overlaps.length > 0) {
    const reason = `Later edits overlap the change of ${runId} in ${listed(overlaps, 30)}. Your files are untouched. Take those edits out first, and undo again.`;
    return { status: "refused", reason };
  }
  if (merge.before !== merge.after) return undone(workspace, merge);
  const reason = `The change of ${runId} is not in your files. If it is on another branch or in a stash, bring it back first.`;
  return { status: "refused", reason };
}

async function undone({ git }: LocalWorkspace, trees: { before: string; after: string }): Promise<Undoing> {
  const files = await pathsBetween(git, trees.before, trees.after);
  return {
    status: "undone",
    files: files.slice(0, MAX_LISTED_FILES).map(printable),
    fileCount: files.length,
  };
}
