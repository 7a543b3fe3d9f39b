import { join } from "node:path";
import type {
  CommandResult,
  Inspection,
  Landing,
  LaneOpening,
  Merge,
  Removal,
  TreeComparison,
  Workspace,
} from "../../contract/workspace.ts";
import { endRecorded } from "../checks/orphans.ts";
import { exclusively } from "./exclusive.ts";
import { namesIn } from "./files.ts";
import { type CheckPlan, compare, inspect, runChecks } from "./inspection.ts";
import { land } from "./landing.ts";
import { inLane, laneDirectories } from "./lane.ts";
import { type LaneNeeds, openLane } from "./lane-opening.ts";
import { mergeInPlace, mergeLane } from "./merging.ts";
import { type OpenRequest, openWorkspace } from "./opening.ts";
import { type RemovalTerms, removeWorkspace } from "./removal.ts";
import { findRepository, realFolder, whyNotIsolable } from "./repository.ts";
import { type Locality, runPaths, type Site, siteOf } from "./site.ts";

type In<Request> = Request & { readonly workspace: Workspace };

/**
 * The host's git and command layer. Every call may be repeated, also after a crash in the middle of it.
 * File names in results are relative to the repository's root. Calls on one lane wait for each other.
 * An aborted call ends its commands and then rejects with the signal's reason.
 */
export interface Workspaces {
  /** The repository's root, or else the folder itself, and whether a run there can have worktrees. */
  locate(project: string): Promise<{ root: string; isolable: boolean }>;
  /** Saves the user's tree as the commit `base`, and touches none of their files, index, stash or HEAD. */
  open(request: OpenRequest): Promise<Workspace>;
  /** Sets a lane up once, and every time brings it to the branch's tip. That discards unmerged work. */
  openLane(request: In<LaneNeeds & { lane: number }>, signal?: AbortSignal): Promise<LaneOpening>;
  /** A key merges once and always gets the same answer. A conflict leaves markers in the lane's files. */
  merge(request: In<{ lane: number; key: string; message: string }>): Promise<Merge>;
  /** Brings lane 1 to the branch's tip, runs every check there, and describes the result. */
  inspect(request: In<CheckPlan>, signal?: AbortSignal): Promise<Inspection>;
  /** In a worktree, a file that is no part of the result does not count. */
  compare(request: In<{ tree: string }>): Promise<TreeComparison>;
  /** Runs checks in the user's own tree. */
  checkProject(request: In<CheckPlan>, signal?: AbortSignal): Promise<CommandResult[]>;
  /** `apply` merges the change into the user's files, all or nothing, and leaves their index alone. */
  land(request: In<{ mode: "apply" | "branch" }>): Promise<Landing>;
  /** The directories that `openLane` gave out and `remove` will delete. Never the project itself. */
  laneDirectories(workspace: Workspace): Promise<string[]>;
  /** Without `force` no work is lost: `keptBranch` holds whatever has not landed. The patch file stays. */
  remove(request: In<RemovalTerms>): Promise<Removal>;
}

export function createWorkspaces(locality: Locality): Workspaces {
  const { home, env } = locality;
  const at = (workspace: Workspace): Promise<Site> => siteOf(locality, workspace);

  return {
    async locate(project) {
      const folder = await realFolder(project);
      const repository = await findRepository(folder, env);
      return { root: repository?.root ?? folder, isolable: !(await whyNotIsolable(repository, env)) };
    },
    async open(request) {
      return exclusively(runPaths(home, request.runId).record, () => openWorkspace(locality, request));
    },
    async openLane({ workspace, lane, ...needs }, signal) {
      if (workspace.mode === "in-place") return { status: "open", directory: workspace.project };
      return inLane(await at(workspace), lane, (held) => openLane(held, needs, signal));
    },
    async merge({ workspace, lane, key, message }) {
      if (workspace.mode === "in-place")
        return inLane(await at(workspace), 1, (held) => mergeInPlace(held, key));
      return inLane(await at(workspace), lane, (held) => mergeLane(held, key, message));
    },
    async inspect({ workspace, ...plan }, signal) {
      return inLane(await at(workspace), 1, (lane) => inspect(lane, plan, signal));
    },
    async compare({ workspace, tree }) {
      return inLane(await at(workspace), 1, (lane) => compare(lane, tree));
    },
    async checkProject({ workspace, checks, timeoutMs }, signal) {
      const records = join(runPaths(home, workspace.runId).commands, "project");
      await endRecorded(records);
      return runChecks(records, checks, { cwd: workspace.project, env, timeoutMs, signal });
    },
    async land({ workspace, mode }) {
      return land(await at(workspace), mode);
    },
    async laneDirectories(workspace) {
      return laneDirectories(await at(workspace));
    },
    async remove({ workspace, ...terms }) {
      const { commands } = runPaths(home, workspace.runId);
      for (const place of await namesIn(commands)) await endRecorded(join(commands, place));
      return removeWorkspace(await at(workspace), terms);
    },
  };
}
