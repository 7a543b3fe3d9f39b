import { join } from "node:path";
import type { Home } from "../../contract/home.ts";
import { isInside, realPath } from "../environment/paths.ts";
import { worktreeAround } from "../environment/variables.ts";
import { readWorkspaceRecord } from "../workspace/record.ts";

/** The folders that matter to whatever runs in one of a run's directories. All are real paths. */
export interface Territory {
  /** The root of the user's files. */
  readonly checkout: string;
  /** The user's refs and git config. A linked worktree or a submodule has them outside the checkout. */
  readonly gitFolder: string | undefined;
  /** The root of the run's worktree that holds the directory. Undefined if the directory is the user's own. */
  readonly worktree: string | undefined;
  /** The relay's home, with the hub's token, database and keys, and the files of other runs. */
  readonly relayHome: string;
  /** The part of the relay's home that may be read: this run's repository, patch and attachments. */
  readonly runFolder: string;
}

export async function territoryOf(home: Home, runId: string, directory: string): Promise<Territory> {
  const source = (await readWorkspaceRecord(home, runId))?.source;
  return {
    checkout: realPath(source?.root ?? directory),
    gitFolder: source?.repository && realPath(source.repository.commonDir),
    worktree: worktreeAround(directory, join(home.worktrees, runId)),
    relayHome: realPath(home.root),
    runFolder: realPath(join(home.runs, runId)),
  };
}

/** Whether a real path is among the relay's files that this directory's commands and workers must not see. */
export function isHidden({ relayHome, runFolder, worktree, checkout }: Territory, path: string): boolean {
  const visible = [runFolder, worktree, isInside(relayHome, checkout) ? checkout : undefined];
  return isInside(relayHome, path) && !visible.some((folder) => folder && isInside(folder, path));
}
