import type { BaseUpdate, Confirmation, Landing } from "../../src/contract/landing.ts";
import { type Change, type Files, withChange } from "./files.ts";
import type { World } from "./world.ts";

export const MARKERS = "conflict markers";

/** A run's own repository. */
export interface Repository {
  base: Files;
  /** The branch's tip. */
  files: Files;
  /** The user's branch when the run began. */
  startedOn: string;
  /** By their directories: what was checked out there, and what has been edited since. */
  worktrees: Record<string, { files: Files; edits: Change }>;
  /** The answers to merges and commands, by their keys. */
  answers: Record<string, object>;
  /** The work that was handed in as a candidate, by its worktree. */
  candidates?: Record<number, Files>;
  /** A move of the base that is still to be checked or resolved. */
  update?: BaseUpdate;
  /** The change before the base moved under it. It holds for as long as the branch has the tree `rebased`. */
  original?: { base: Files; files: Files; rebased: string };
  /** What last became of the change. Unset again once it is taken out. */
  delivery?: Landing["status"];
  /** The last tree that was applied, with the user's files before and after. */
  applied?: { tree: string; before: Files; after: Files; confirmation?: Confirmation };
  /** The run that took over its change. */
  successor?: string;
  isDiscarded?: boolean;
}

export const worktreeDirectory = (runId: string, name: number | "plan") => `/worktrees/${runId}/${name}`;

/** A worker's directory, with its files as they are now. */
export function worktreeAt({ disk }: World, directory: string) {
  const runId = directory.split("/")[2];
  const repository: Repository = disk.repositories[runId];
  const { files, edits } = repository.worktrees[directory] ?? { files: repository.base, edits: {} };
  return { runId, repository, edits, files: withChange(files, edits) };
}
