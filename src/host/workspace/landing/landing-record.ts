import { join } from "node:path";
import { z } from "zod";
import { Confirmation } from "../../../contract/landing.ts";
import { readRecord, writeRecord } from "../../files.ts";
import type { LocalWorkspace } from "../local-workspace.ts";
import { FileSwap } from "./file-swap.ts";
import { type LandingLock, withLandingLock } from "./landing-lock.ts";
import { Position } from "./position.ts";

/** What became of a run's latest landing. */
const LandingRecord = z.object({
  tip: z.string(),
  /** The change was written to the user's files, and the relay has not taken it out. */
  applied: z.boolean(),
  /** The user's files just before and after it was applied. 0.1.0 did not keep them. */
  trees: z.object({ before: z.string(), after: z.string() }).optional(),
  /** Files that the user changed after the last checks. */
  unchecked: z.array(z.string()).optional(),
  /** Where the user was when the confirmation took the change out. It is to be put back. */
  takenOutAt: Position.optional(),
  /** The user's own command removed some of the change during the confirmation, and they were told. */
  wasRemoved: z.boolean().optional(),
  confirmation: Confirmation.optional(),
  /** The change is on a branch that the user's own git can merge, so the run's repository is not needed for it. */
  mergeable: z.boolean().optional(),
  /** Files outside the user's sparse checkout that the change deleted. */
  sparseDeletions: z.array(z.string()).optional(),
  /** Files that the change deleted, and that the user had not committed as they were. */
  uncommittedDeletions: z.array(z.string()).optional(),
});
export type LandingRecord = z.infer<typeof LandingRecord>;

function fileOf({ paths }: LocalWorkspace): string {
  return join(paths.state, "landing.json");
}

export function readLandingRecord(workspace: LocalWorkspace): Promise<LandingRecord | undefined> {
  return readRecord(fileOf(workspace), LandingRecord);
}

export function writeLandingRecord(workspace: LocalWorkspace, record: LandingRecord): Promise<void> {
  return writeRecord(fileOf(workspace), record);
}

export function swapOf({ source, paths }: LocalWorkspace): FileSwap {
  return new FileSwap(source.root, join(paths.state, "landing"));
}

/**
 * Gives the work sole use of the user's tree, with no half-made swap of this run in it. The record says `applied` only
 * after a swap that brings the change in, and stops saying so before one that takes it out. So a swap that is found
 * with an applied change was completed, and any other can be backed out.
 */
export function inUserTree<Result>(
  workspace: LocalWorkspace,
  work: (last: LandingRecord | undefined, lock: LandingLock) => Promise<Result>,
  signal?: AbortSignal,
): Promise<Result> {
  return withLandingLock(
    workspace,
    async (lock) => {
      const last = await readLandingRecord(workspace);
      const swap = swapOf(workspace);
      await (last?.applied ? swap.forget() : swap.backOut());
      return work(last, lock);
    },
    signal,
  );
}

/** Leaves no half-made swap of this run in the user's tree. Without one, it waits for no other run. */
export async function settleLanding(workspace: LocalWorkspace): Promise<LandingRecord | undefined> {
  return (await swapOf(workspace).hasBegun())
    ? inUserTree(workspace, async (last) => last)
    : readLandingRecord(workspace);
}
