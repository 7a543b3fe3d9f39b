import { posix } from "node:path";
import escapeStringRegexp from "escape-string-regexp";
import { printable } from "../../file-names.ts";
import { pathsBetween } from "../git/history.ts";
import { wasEditedIn } from "./edited-files.ts";
import type { Worktree } from "./worktree.ts";

/** Which new files need no second look. */
export interface ExpectedFiles {
  /** A text, such as the plan, that names those which were meant. */
  readonly unlessNamedIn: string;
  /** Those that the worker wrote with an edit tool were meant too. */
  readonly unlessEdited: boolean;
}

const MAX_FILES = 500;

/** All of the step's new files if any of them is unexpected, with those first. Otherwise none. */
export async function newFilesToShow(
  { workspace, folder, state }: Worktree,
  work: string,
  expected: ExpectedFiles | undefined,
): Promise<string[]> {
  if (!expected) return [];
  const added = await pathsBetween(workspace.git, state.start, work, "A");
  const wasEdited = await wasEditedIn(
    workspace,
    workspace.mode === "in-place" ? workspace.source.root : folder,
  );
  const isNamed = (path: string): boolean =>
    new RegExp(`(?<![\\w.-])${escapeStringRegexp(posix.basename(path))}(?!\\.?[\\w-])`).test(
      expected.unlessNamedIn,
    );
  const unexpected = added.filter((path) => !isNamed(path) && !(expected.unlessEdited && wasEdited(path)));
  return unexpected.length > 0
    ? [...new Set([...unexpected, ...added])].slice(0, MAX_FILES).map(printable)
    : [];
}
