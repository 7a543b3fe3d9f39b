import { createHash } from "node:crypto";
import { join } from "node:path";
import { z } from "zod";
import { RelayError } from "../../contract/errors.ts";
import type { Environment, Home } from "../../contract/home.ts";
import { Workspace } from "../../contract/workspace.ts";
import { readRecord, removeAll } from "./files.ts";
import type { Git } from "./git.ts";
import { resolveRevision } from "./history.ts";
import { findRepository, gitOf, Repository } from "./repository.ts";

export interface Locality {
  readonly home: Home;
  readonly env: Environment;
}

/** What the relay's home holds for one run. */
export interface RunPaths {
  /** Short, and unique to the run. It names the run's refs and worktrees, so they need no reserving. */
  readonly tag: string;
  readonly state: string;
  readonly record: string;
  readonly commands: string;
  readonly scratch: string;
  readonly privateRepository: string;
  readonly patchFile: string;
  readonly worktrees: string;
}

export function runPaths(home: Home, runId: string): RunPaths {
  if (!/^\w[\w.-]*$/.test(runId)) {
    const message = `${JSON.stringify(runId)} is not a run id. Use letters, digits, "_", "." and "-".`;
    throw new RelayError("INVALID_INPUT", message);
  }
  const state = join(home.runs, runId, "workspace");
  return {
    tag: createHash("sha256").update(join(home.runs, runId)).digest("hex").slice(0, 8),
    state,
    record: join(state, "workspace.json"),
    commands: join(state, "commands"),
    scratch: join(state, "scratch"),
    privateRepository: join(state, "repository.git"),
    patchFile: join(home.runs, runId, "changes.patch"),
    worktrees: join(home.worktrees, runId),
  };
}

export const SiteRecord = z.object({
  workspace: Workspace,
  repository: Repository,
  /** Removed by force. The record stays so that the removal can be repeated, but opening starts afresh. */
  discarded: z.boolean().optional(),
});

/** A workspace with all that it takes to act on it. */
export interface Site extends Locality {
  readonly workspace: Workspace;
  readonly repository: Repository;
  readonly paths: RunPaths;
  /** Git in the user's own tree. Whatever writes an index must be given another one. */
  readonly git: Git;
}

export async function siteOf({ home, env }: Locality, workspace: Workspace): Promise<Site> {
  const paths = runPaths(home, workspace.runId);
  const repository =
    (await readRecord(paths.record, SiteRecord))?.repository ??
    (await findRepository(workspace.project, env));
  if (!repository) {
    throw new RelayError("NOT_FOUND", `The files of run ${workspace.runId} are gone. Start a new run.`);
  }
  return { home, env, workspace, repository, paths, git: gitOf(repository, env) };
}

export function branchRef({ workspace }: Site): string {
  return `refs/heads/${workspace.branch}`;
}

export async function tipOf(site: Site): Promise<string> {
  const tip = await resolveRevision(site.git, branchRef(site));
  if (tip) return tip;
  const message = `The run's branch ${site.workspace.branch} was deleted. Restore it, or start a new run.`;
  throw new RelayError("NOT_FOUND", message);
}

/** Only for a ref of this run: nobody else writes those, so a lock on one was left by a crash. */
export function unlockRef({ commonDir }: Repository, ref: string): Promise<void> {
  return removeAll(join(commonDir, `${ref}.lock`));
}

export async function setRef(site: Pick<Site, "git" | "repository">, ref: string, to: string): Promise<void> {
  await unlockRef(site.repository, ref);
  await site.git.run(["update-ref", ref, to]);
}
