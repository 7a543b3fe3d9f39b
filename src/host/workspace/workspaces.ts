import { join } from "node:path";
import type { CheckReport, CheckResult } from "../../contract/checks.ts";
import { RelayError } from "../../contract/errors.ts";
import type { Environment } from "../../contract/home.ts";
import type {
  BaseUpdate,
  Committing,
  Confirmation,
  HookVerdict,
  Landing,
  Undoing,
} from "../../contract/landing.ts";
import type { CandidateReport, Reproduction } from "../../contract/trials.ts";
import type {
  Changes,
  CommandResult,
  Merge,
  Removal,
  TreeComparison,
  Workspace,
  WorktreeOpening,
} from "../../contract/workspace.ts";
import { endAllRecorded, endRecorded } from "../checks/orphans.ts";
import { createEnvironments, type Environments } from "../environment/environments.ts";
import { namesIn, removeAll } from "../files.ts";
import { landAsPullRequest, type PullRequestTerms } from "../forge/landing.ts";
import { checkCandidates } from "./checking/candidate-reports.ts";
import { describeChanges } from "./checking/changes.ts";
import { type CheckPlan, compare, runChecks, withRunner } from "./checking/check-report.ts";
import { reproduce } from "./checking/locked-tests.ts";
import { checkProject } from "./checking/project-checks.ts";
import { type CommandStep, runCommandStep } from "./command-step.ts";
import { obstacleToCommits } from "./commits/authorship.ts";
import { commit } from "./commits/committing.ts";
import { exclusively } from "./exclusive.ts";
import type { Parent } from "./inheritance.ts";
import { requireIsolable } from "./isolation.ts";
import { finishBaseMove, noteChecked, noteResolved, showConflict } from "./landing/base-move.ts";
import { confirm } from "./landing/confirmation.ts";
import { type LandingRequest, land } from "./landing/landing.ts";
import { takeCommand } from "./landing/take-command.ts";
import { undo } from "./landing/undoing.ts";
import type { ConfirmationPlan } from "./landing/user-directory.ts";
import { type HostEnvironment, type LocalWorkspace, localWorkspace, tipOf } from "./local-workspace.ts";
import { migrate } from "./migration.ts";
import { type OpenRequest, openWorkspace } from "./opening.ts";
import { readWorkspaceRecord, runPaths, type WorkspaceRecord } from "./record.ts";
import { type RemovalTerms, removeWorkspace } from "./removal.ts";
import { findSource, isUntracked, realFolder } from "./source.ts";
import { adoptCandidate } from "./worktrees/candidates.ts";
import { watchLeftOut } from "./worktrees/left-out.ts";
import { type MergeTerms, mergeInPlace, mergeWorktree } from "./worktrees/merging.ts";
import { inWorktree, workerDirectories } from "./worktrees/worktree.ts";
import { openWorktree, type WorktreeNeeds } from "./worktrees/worktree-opening.ts";

type In<Request> = Request & { readonly workspace: Workspace };

/**
 * The host's git and command layer. Every call may be repeated, also after a crash in the middle of it.
 * File names in results are relative to the repository's root. Calls on one worktree wait for each other.
 * An aborted call ends its commands and then rejects with the signal's reason.
 */
export interface Workspaces {
  /** The repository's root, or else the folder itself. Rejects if a run cannot work there in that way. */
  locate(project: string, isolation: OpenRequest["isolation"]): Promise<{ root: string }>;
  /** Whether the file, or the one that it links to, lies in a repository that does not track it. */
  isUntracked(file: string): Promise<boolean>;
  /**
   * Saves the user's files as the commit `base` of the run's own repository. Theirs gets only a recovery ref, in place.
   * With a parent, it starts from that one's base and change instead.
   */
  open(
    request: OpenRequest & { parent?: Workspace | undefined; inFiles?: boolean | undefined },
  ): Promise<Workspace & { carried?: Changes }>;
  /** Sets a worktree up once, and every time brings it to the branch's tip. That discards unmerged work. */
  openWorktree(request: In<WorktreeNeeds & { lane: number }>, signal?: AbortSignal): Promise<WorktreeOpening>;
  /** A key merges once and always gets the same answer. A conflict leaves markers in the worktree's files. */
  merge(request: In<MergeTerms & { lane: number }>): Promise<Merge>;
  /** Runs a command on the branch's tip, and commits what it changes if it succeeds. A key commits once. */
  runCommand(
    request: In<CommandStep>,
    signal?: AbortSignal,
  ): Promise<{ tree: string; result: CommandResult }>;
  /** Runs every check on the branch's tip, puts that in worktree 1 for the reviewer, and describes it. */
  runChecks(request: In<CheckPlan>, signal?: AbortSignal): Promise<CheckReport>;
  /** Runs the checks on the base with only these files from the branch's tip. */
  reproduce(
    request: In<CheckPlan & { files: readonly string[] }>,
    signal?: AbortSignal,
  ): Promise<Reproduction>;
  /** A worktree that has handed in no change stands for the branch's tip. */
  checkCandidates(
    request: In<CheckPlan & { lanes: readonly number[] }>,
    signal?: AbortSignal,
  ): Promise<CandidateReport[]>;
  /** Moves the branch and every worktree to this one's candidate, and forgets all candidates. */
  adoptCandidate(request: In<{ lane: number }>): Promise<void>;
  /** In a worktree, a file that is no part of the result does not count. */
  compare(request: In<{ tree: string }>): Promise<TreeComparison>;
  /** Runs checks on the user's own tree and leaves it as it is. A check that cannot be judged so has no result. */
  checkProject(request: In<CheckPlan>, signal?: AbortSignal): Promise<CheckResult[]>;
  /**
   * `apply` merges the change into the user's files, all or nothing. Otherwise it is handed over as a branch. If it
   * moves the base instead, it gives the same answer until the checks have run or the conflict is resolved.
   */
  land(
    request: In<LandingRequest & { pullRequest?: PullRequestTerms | undefined }>,
    signal?: AbortSignal,
  ): Promise<Landing | BaseUpdate | HookVerdict>;
  /** Runs the checks in the user's directory, and takes the applied change out if it broke them. */
  confirm(request: In<ConfirmationPlan>, signal?: AbortSignal): Promise<Confirmation>;
  /** Why git would make no commit in that project with these variables, as sentences. */
  obstacleToCommits(project: string, variables: Environment): Promise<string | undefined>;
  /** Makes the commit that a landing as `commit` has prepared, once. */
  commit(request: In<{ timeoutMs: number }>, signal?: AbortSignal): Promise<Committing>;
  /** Takes the change of the run `runId` out of the user's files, all or nothing. */
  undo(request: In<{ runId: string }>, signal?: AbortSignal): Promise<Undoing>;
  /** The directories that workers were given and `remove` will delete. Never the project itself. */
  workerDirectories(workspace: Workspace): Promise<string[]>;
  /** Without `force` no work is lost: the result says where whatever has not landed is. The patch file stays. */
  remove(request: In<RemovalTerms>): Promise<Removal>;
}

export function createWorkspaces(
  host: HostEnvironment,
  environments: Pick<Environments, "userVariables"> = createEnvironments(host),
): Workspaces {
  const { home, env } = host;

  /** Git and the project's commands get the variables of the shell from which the run was started. */
  async function hostOf(runId: string): Promise<HostEnvironment> {
    return { home, env: await environments.userVariables(runId) };
  }

  function recordOf({ runId }: Workspace): Promise<WorkspaceRecord | undefined> {
    return exclusively(runPaths(home, runId).record, async () => {
      const record = await readWorkspaceRecord(home, runId);
      if (record?.needsMigration) return migrate(host, record);
      return record && finishBaseMove(localWorkspace(host, record), record);
    });
  }

  async function at(workspace: Workspace): Promise<LocalWorkspace> {
    const record = await recordOf(workspace);
    if (!record || record.discarded) throw filesAreGone(workspace);
    return localWorkspace(await hostOf(workspace.runId), record);
  }

  async function parentAt(workspace: Workspace): Promise<Parent> {
    const record = await recordOf(workspace);
    if (!record) throw filesAreGone(workspace);
    return { workspace: localWorkspace(host, record), hasRepository: !record.discarded };
  }

  /** A run that has just ended is being removed at the very time when its follow-up reads it. */
  function apartFromRemoval<Result>({ runId }: Workspace, work: () => Promise<Result>): Promise<Result> {
    return exclusively(`removal of ${runPaths(home, runId).state}`, work);
  }

  return {
    async locate(project, isolation) {
      const source = await findSource(await realFolder(project), env);
      if (isolation === "worktree") await requireIsolable(source, host);
      return { root: source.root };
    },
    isUntracked: (file) => isUntracked(file, env),
    async open({ parent, inFiles, ...request }) {
      const open = (): Promise<Workspace> =>
        exclusively(runPaths(home, request.runId).record, async () =>
          openWorkspace(
            await hostOf(request.runId),
            request,
            parent && { ...(await parentAt(parent)), inFiles },
          ),
        );
      const workspace = await (parent ? apartFromRemoval(parent, open) : open());
      if (!request.followUp) return workspace;
      const local = await at(workspace);
      return { ...workspace, carried: await describeChanges(local, await tipOf(local), []) };
    },
    async openWorktree({ workspace, lane: number, ...needs }, signal) {
      if (workspace.mode === "in-place") return { status: "open", directory: workspace.project };
      return inWorktree(await at(workspace), number, async (held) => {
        const opening = await openWorktree(held, needs, signal);
        if (number === 1 && opening.status === "open") await showConflict(held);
        await watchLeftOut(held);
        return opening;
      });
    },
    async merge({ workspace, lane: number, ...terms }) {
      const local = await at(workspace);
      if (workspace.mode === "in-place")
        return inWorktree(local, 1, (held) => mergeInPlace(held, terms.key, terms.showNewFiles));
      const merge = await inWorktree(local, number, (held) => mergeWorktree(held, terms));
      if (number === 1 && merge.status === "merged") await noteResolved(local);
      return merge.status === "merged" && !workspace.takeCommand
        ? { ...merge, takeCommand: takeCommand(local) }
        : merge;
    },
    async runCommand({ workspace, ...step }, signal) {
      return runCommandStep(await at(workspace), step, signal);
    },
    async runChecks({ workspace, ...plan }, signal) {
      const local = await at(workspace);
      const report = await runChecks(local, plan, signal);
      await noteChecked(local);
      return report;
    },
    async reproduce({ workspace, files, ...plan }, signal) {
      return withRunner(await at(workspace), plan, signal, (runner) => reproduce(runner, files));
    },
    async checkCandidates({ workspace, ...plan }, signal) {
      return checkCandidates(await at(workspace), plan, signal);
    },
    async adoptCandidate({ workspace, lane: number }) {
      await adoptCandidate(await at(workspace), number);
    },
    async compare({ workspace, tree }) {
      return inWorktree(await at(workspace), 1, (held) => compare(held, tree));
    },
    async checkProject({ workspace, ...plan }, signal) {
      const records = join(runPaths(home, workspace.runId).commands, "project");
      await endRecorded(records);
      const run = { ...workspace, ...(await hostOf(workspace.runId)) };
      return checkProject(run, records, plan, signal);
    },
    async land({ workspace, pullRequest, ...request }, signal) {
      const local = await at(workspace);
      return pullRequest
        ? landAsPullRequest(local, request, pullRequest, signal)
        : land(local, request, signal);
    },
    async confirm({ workspace, ...plan }, signal) {
      return confirm(await at(workspace), plan, signal);
    },
    async obstacleToCommits(project, variables) {
      return obstacleToCommits(await findSource(await realFolder(project), env), variables);
    },
    async commit({ workspace, timeoutMs }, signal) {
      return commit(await at(workspace), timeoutMs, signal);
    },
    async undo({ workspace, runId }, signal) {
      return undo(await at(workspace), runId, signal);
    },
    async workerDirectories(workspace) {
      const record = await recordOf(workspace);
      return record ? workerDirectories(localWorkspace(host, record)) : [];
    },
    async remove({ workspace, ...terms }) {
      const { commands, worktrees } = runPaths(home, workspace.runId);
      await endAllRecorded(commands);
      const removal = await apartFromRemoval(workspace, async () => {
        const record = await recordOf(workspace);
        return record && removeWorkspace(host, record, terms);
      });
      if (removal) return removal;
      // The worktrees may hold the only copy of some work.
      if (!terms.force && (await namesIn(worktrees)).length > 0) throw filesAreGone(workspace);
      await removeAll(worktrees);
      return { worktrees: 0 };
    },
  };
}

function filesAreGone({ runId }: Workspace): RelayError {
  const message = `The repository of ${runId} is gone. \`team-relay cleanup ${runId} --force\` ends the run and removes what is left.`;
  return new RelayError("NOT_FOUND", message);
}
