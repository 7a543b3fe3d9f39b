import type { LaneOpening } from "../../contract/workspace.ts";
import { pathsBetween } from "./history.ts";
import { openWorktree, type WorktreeNeeds } from "./lane-opening.ts";
import { deleteWorktree, type Worktree } from "./worktree.ts";

/** Commands that only fetch dependencies. Any other may build from the project's code. */
const onlyInstalls =
  /^((npm|pnpm|yarn|bun) (ci|install)|(bundle|composer|poetry) install|uv sync|go mod download|cargo fetch|mix deps\.get|dotnet restore)( --?[\w=-]+)*$/;

const declaresDependencies =
  /(^|\/)(package(-lock)?\.json|npm-shrinkwrap\.json|pnpm-[^/]+\.yaml|\.(npm|yarn)rc[^/]*|[^/]+\.lockb?|Gemfile|[^/]+\.gemspec|composer\.json|pyproject\.toml|go\.(mod|sum|work)|Cargo\.toml|mix\.exs|[^/]+\.(\w+proj|props|patch))$/;

/**
 * Brings the check directory to the branch's tip. Nothing that an implementer installed or built is there, so the
 * directory is made anew if the change may have outdated what its setup made.
 */
export async function openCheckDirectory(
  worktree: Worktree,
  tip: string,
  needs: WorktreeNeeds,
  signal?: AbortSignal,
): Promise<LaneOpening> {
  const { stage, setUpOn = tip } = worktree.state;
  if (needs.setup.length > 0 && stage !== "absent") {
    const changed = await pathsBetween(worktree.workspace.git, setUpOn, tip);
    const isInstall = needs.setup.every((command) => onlyInstalls.test(command));
    const isOutdated = changed.some((path) => !isInstall || declaresDependencies.test(path));
    if (isOutdated) await deleteWorktree(worktree);
  }
  await worktree.save({ setUpOn: tip });
  return openWorktree(worktree, needs, signal);
}
