import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { RelayError } from "../../contract/errors.ts";
import type { Environment, Home } from "../../contract/home.ts";
import type { Workspace } from "../../contract/workspace.ts";
import { ifPresent } from "../files.ts";
import { Git } from "./git/git.ts";
import { resolveRevision, unlockRef } from "./git/history.ts";
import { type RunPaths, runPaths, type WorkspaceRecord } from "./record.ts";
import { type Source, type UserGit, userGitOf } from "./source.ts";

export interface HostEnvironment {
  readonly home: Home;
  readonly env: Environment;
}

/** The two sides of a run: the user's files, and the run's own repository. */
export interface Repositories extends HostEnvironment {
  readonly runId: string;
  readonly source: Source;
  readonly paths: RunPaths;
  /** The run's own repository. */
  readonly git: Git;
  /** The run's own repository over the user's files, with their latest snapshot as its index. */
  readonly projectGit: Git;
  /** Missing outside git. Only a landing, a recovery ref and the removal of their refs write to it. */
  readonly user: UserGit | undefined;
}

/** A workspace with all that it takes to act on it. */
export interface LocalWorkspace
  extends Workspace,
    Omit<Repositories, "runId">,
    Readonly<
      Pick<
        WorkspaceRecord,
        "head" | "baseTakenAt" | "position" | "update" | "withMarkers" | "original" | "inFiles"
      >
    > {}

export function repositoriesOf({ home, env }: HostEnvironment, runId: string, source: Source): Repositories {
  const paths = runPaths(home, runId);
  const projectGit = Git.in(source.root, env)
    .boundTo(paths.repository)
    .withIndex(paths.projectIndex)
    .withSettings(source.diskSettings);
  const git = Git.bare(paths.repository, env);
  return { home, env, runId, source, paths, git, projectGit, user: userGitOf(source, env) };
}

export function localWorkspace(
  host: HostEnvironment,
  { workspace, source, head, baseTakenAt, position, update, withMarkers, original, inFiles }: WorkspaceRecord,
): LocalWorkspace {
  const repositories = repositoriesOf(host, workspace.runId, source);
  return {
    ...workspace,
    ...repositories,
    head,
    baseTakenAt,
    position,
    update,
    withMarkers,
    original,
    inFiles,
  };
}

/** In the run's own repository, the branch that gathers the merged steps. */
export function branchRef({ branch }: Pick<Workspace, "branch">): string {
  return `refs/heads/${branch}`;
}

/** Apart from the run's branch, which holds only what was handed in and merged cleanly. */
export function unmergedBranch({ branch }: Pick<Workspace, "branch">): string {
  return `${branch}-unmerged`;
}

export async function tipOf(workspace: LocalWorkspace): Promise<string> {
  const ref = branchRef(workspace);
  // Nearly every call needs the tip. Git keeps it in a file of the ref's name, unless a user has run `git gc` there.
  const loose = await ifPresent(readFile(join(workspace.paths.repository, ref), "utf8"));
  const tip = loose?.trim() || (await resolveRevision(workspace.git, ref));
  if (tip) return tip;
  const message = `The run's branch ${workspace.branch} was deleted. Cancel the run, and start a new one.`;
  throw new RelayError("NOT_FOUND", message);
}

/** Sets a ref of the run's own repository. */
export async function setRef({ git, paths }: Repositories, ref: string, to: string): Promise<void> {
  await unlockRef(paths.repository, ref);
  await git.run(["update-ref", ref, to]);
}

/** Points the run's HEAD, which is what the take command takes, at a branch. */
export async function setHead({ git, paths }: Repositories, ref: string): Promise<void> {
  await unlockRef(paths.repository, "HEAD");
  await git.run(["symbolic-ref", "HEAD", ref]);
}
