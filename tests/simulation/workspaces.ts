import type { Workspaces } from "../../src/host/workspace/workspaces.ts";
import type { World } from "./world.ts";

const worktreeDirectory = (runId: string, lane: number) => `/worktrees/${runId}/${lane}`;

export const treeOf = ({ files }) => JSON.stringify(Object.entries(files).sort());

export function worktreeAt({ disk }: World, directory: string) {
  const repository = disk.repositories[directory.split("/")[2]];
  return { repository, edits: repository.lanes[directory] ?? {} };
}

/** Git and the checks, as far as `Workspaces` promises them. A check fails while any file says "bug". */
export function fakeWorkspaces(world: World, slowly): Workspaces {
  const { disk, referee } = world;
  const at = ({ runId }) => disk.repositories[runId];
  const results = (checks: string[], passes: boolean) =>
    checks.map((command) => ({
      command,
      status: passes ? "passed" : "failed",
      exitCode: passes ? 0 : 1,
      durationMs: 1,
      output: "",
    }));

  const calls = {
    locate: (project) => ({ root: project }),
    open({ runId, project }) {
      disk.repositories[runId] ??= { files: {}, lanes: {}, merges: {}, passed: [], landed: null };
      const isolated = {
        branch: `team/${runId}`,
        plannerDirectory: `/worktrees/${runId}/plan`,
        takeCommand: "take",
      };
      return { runId, project, mode: "worktree", base: "base", ...isolated };
    },
    openWorktree({ workspace, lane }) {
      const directory = worktreeDirectory(workspace.runId, lane);
      at(workspace).lanes[directory] = {};
      return { status: "open", directory };
    },
    merge({ workspace, lane, key }) {
      const { files, lanes, merges } = at(workspace);
      if (merges[key]) return merges[key];
      const directory = worktreeDirectory(workspace.runId, lane);
      referee.merging(directory);
      const changed = Object.keys(lanes[directory]);
      Object.assign(files, lanes[directory]);
      lanes[directory] = {};
      merges[key] = changed.length > 0 ? { status: "merged", files: changed } : { status: "unchanged" };
      return merges[key];
    },
    runChecks({ workspace, checks }) {
      const repository = at(workspace);
      const tree = treeOf(repository);
      const passes = !Object.values(repository.files).includes("bug");
      if (passes) repository.passed.push(tree);
      const changes = {
        files: [],
        fileCount: 1,
        affectChecks: [],
        diff: tree,
        patchFile: "/simulated/patch",
      };
      return { tree, checks: results(checks, passes), changes };
    },
    compare({ workspace, tree }) {
      const now = treeOf(at(workspace));
      return { tree: now, changedFiles: now === tree ? [] : ["stray.txt"] };
    },
    checkProject: ({ checks }) => results(checks, true),
    land({ workspace }) {
      const repository = at(workspace);
      if (!repository.landed) referee.landing(workspace.runId, repository);
      repository.landed ??= { ...repository.files };
      return { status: "applied" };
    },
    workerDirectories: (workspace) => Object.keys(at(workspace).lanes),
    remove({ workspace }) {
      const worktrees = Object.keys(at(workspace).lanes).length;
      at(workspace).lanes = {};
      return { worktrees };
    },
  };
  return slowly(calls, 600);
}
