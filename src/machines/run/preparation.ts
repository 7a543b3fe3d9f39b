import type { EffectInput, EffectResult } from "../../contract/effects.ts";
import { isDelivered, landsInFiles } from "../../contract/landing.ts";
import { titleOf } from "../../contract/text.ts";
import type { Outputs } from "../commands.ts";
import type { Rules } from "../stages/stage-kind.ts";
import { checkProject, checkStartingTree, hasSoundBaseline } from "./baseline.ts";
import { commandTerms, isRunning, mayStart, startJob, workspaceOf } from "./jobs.ts";
import { continuedBranch } from "./pull-request.ts";
import { act, actOn, type Run, when } from "./run.ts";
import { directoryOf } from "./slots.ts";

// Making the workspace and its worktrees, and taking them down again.

/** The rules that get the first worktree and the baseline ready. */
export const preparing: Rules = {
  setup: "blocker",
  openFirstWorktree: {
    isDue: (run) => needsWorktree(run) && directoryOf(run, 1) === null && mayOpenWorktree(run, 1),
    apply: (run, _, out) => openWorktree(run, out, 1),
  },
  checkStartingTree: {
    ...checkStartingTree,
    isDue: (run, stage) => needsWorktree(run) && !run.edited && checkStartingTree.isDue(run, stage),
  },
};

/** The rules that follow, once it is known what the task is to fix. */
export const judgingBaseline: Rules = { checkProject, alreadyFailing: "blocker" };

/** Finds out what the change is, and puts it in the first worktree for those who read it. */
export const describing: Rules = {
  describeChange: {
    isDue: (run) =>
      run.edited && run.change === null && !isRunning(run, "lane.open") && mayStart(run, "checks.run"),
    apply: (run, _, out) =>
      startJob(run, out, "checks.run", { workspace: workspaceOf(run), checks: [], ...commandTerms(run) }),
  },
};

export const guards = {
  workspaceIsDue: when((run) => run.workspace === null && mayStart(run, "workspace.open")),
  staleWorkspaceIsIdle: when((run) => run.workspaceIsStale && !isAtWork(run) && run.fault === null),
  hasWorkspace: when((run) => run.workspace !== null && !run.workspaceIsStale),
  /** A queued run waits for a `retry` instead, or one broken file would use up the whole queue. */
  couldNotBegin: when(
    (run) => run.fault !== null && run.workspace === null && run.members.length === 0 && !run.queue,
  ),
  removalIsDue: when((run) => awaitsRemoval(run) && !isAtWork(run)),
};

export const actions = {
  openWorkspace: act((run, out) => {
    const { id: runId, project, task, settings, parent, follows } = run;
    const continues = continuedBranch(run);
    // Others may have added to a pushed branch, so its work is taken from the remote.
    const work = continues && follows?.isAllPushed ? undefined : follows?.work;
    startJob(run, out, "workspace.open", {
      runId,
      project,
      name: titleOf(task, 200),
      isolation: settings.isolation,
      approved: settings.guarded?.map(({ key }) => key),
      carry: settings.carry,
      parent: parent?.workspace ?? work?.workspace,
      continues,
      ...(work && { followUp: landsInFiles(settings.land) ? "on_files" : "on_base" }),
      inFiles: parent?.inFiles,
      imports: run.imports,
    });
  }),

  discardWorkspace: act((run, out) =>
    startJob(run, out, "workspace.remove", { workspace: workspaceOf(run), landed: false, force: true }),
  ),

  askForRemoval: actOn("cleanup", (run, { force, result }) => {
    if (result) {
      run.removal ??= { force, result };
      return;
    }
    const earlier = run.removal?.result;
    if (earlier && !(force && hasSomethingToDrop(run))) {
      // Nothing is left to remove, so no host is needed.
      earlier.worktrees = 0;
      return;
    }
    // A removal that is under way keeps what `force` drops, so its outcome does not count and it runs again.
    if (force && !run.removal?.force)
      for (const job of run.jobs) if (job.type === "workspace.remove") job.halted = true;
    // A request without `force` does not take back a user's request with it that is still to be carried out.
    run.removal = { force: force || run.removal?.force === true, result: null };
    run.fault = null;
  }),

  removeWorkspace: act((run, out) => startJob(run, out, "workspace.remove", removalOf(run))),
};

export function removalOf(run: Run): EffectInput<"workspace.remove"> {
  return {
    workspace: workspaceOf(run),
    landed: run.landing !== null && isDelivered(run.landing),
    force: run.removal?.force ?? false,
  };
}

export function takeWorkspace(run: Run, { carried, ...workspace }: EffectResult<"workspace.open">): void {
  run.workspace = workspace;
  if (run.earlier && run.follows?.work && carried?.fileCount) {
    const { carriedTasks, fixes, waivers, removedTests } = run.follows.work;
    Object.assign(run, {
      carriedTasks,
      fixes,
      waivers,
      removedTests,
      earlier: { ...run.earlier, changes: carried, carried: true },
    });
  }
  for (const slot of run.slots) if (slot.worktree === null) slot.directory = directoryOf(run, null);
}

export function takeWorktree(run: Run, opening: EffectResult<"lane.open">, worktree: number | null): void {
  if (opening.status === "setup_failed") run.setupFailure = opening.result;
  else for (const slot of run.slots) if (slot.worktree === worktree) slot.directory = opening.directory;
}

export function takeRemoval(run: Run, removal: EffectResult<"workspace.remove">): void {
  if (run.removal) run.removal.result = removal;
  if (!run.workspaceIsStale) return;
  Object.assign(run, { workspace: null, workspaceIsStale: false, baseline: null, setupFailure: null });
  for (const slot of run.slots) if (slot.worktree !== null) slot.directory = null;
}

/** Whether the files may be changed: the first worktree is there, and what failed before is known. */
export function isPrepared(run: Run): boolean {
  return !needsWorktree(run) || (directoryOf(run, 1) !== null && (run.edited || hasSoundBaseline(run)));
}

export function mayOpenWorktree(run: Run, worktree: number): boolean {
  return run.setupFailure === null && mayStart(run, "lane.open", worktree);
}

export function openWorktree(run: Run, out: Outputs, lane: number, owner?: { name: string }): void {
  const { timeoutMs, preparation } = commandTerms(run);
  startJob(run, out, "lane.open", { workspace: workspaceOf(run), lane, ...preparation, timeoutMs }, owner);
}

/** The workspace is to go, and no error stands in the way. */
export function awaitsRemoval(run: Run): boolean {
  return run.workspace !== null && run.removal?.result === null && run.fault === null;
}

/** Whether a removal with `force` would delete what cannot be had again: unlanded work, or a recovery copy. */
export function hasSomethingToDrop({ workspace, removal }: Run): boolean {
  if (!removal?.result) return workspace !== null;
  const { keptBranch, takeCommand, leftOut } = removal.result;
  return Boolean(keptBranch ?? takeCommand ?? leftOut) || (workspace?.mode === "in-place" && !removal.force);
}

/** A job is under way, or a worker is live. */
export function isAtWork(run: Run): boolean {
  return run.jobs.length > 0 || run.members.some(({ live }) => live);
}

/** A workflow that only reads needs neither setup nor checks. */
function needsWorktree(run: Run): boolean {
  return run.slots.some(({ worktree }) => worktree === 1);
}
