import type { Outputs } from "../commands.ts";
import { finishJob, mayStart, startJob, workspaceOf } from "./jobs.ts";
import { act, actOn, type Run, when } from "./run.ts";
import { seatOf } from "./seats.ts";

// Making the workspace and its lanes, and taking them down again.

/** The workspace is to go, and no fault stands in the way. */
export function awaitsRemoval(run: Run): boolean {
  return run.workspace !== null && run.removal?.result === null && run.fault === null;
}

/** Whether a removal with `force` would delete what cannot be had again: unlanded work, or a recovery copy. */
export function hasSomethingToDrop({ workspace, removal }: Run): boolean {
  if (!removal?.result) return workspace !== null;
  const { keptBranch, takeCommand } = removal.result;
  return Boolean(keptBranch ?? takeCommand) || (workspace?.mode === "in-place" && !removal.force);
}

/** A job is under way, or a worker is live. */
export function isAtWork(run: Run): boolean {
  return run.jobs.length > 0 || run.members.some(({ live }) => live);
}

export const guards = {
  commandsAwaitApproval: when((run) => run.unapproved.length > 0),
  workspaceIsDue: when((run) => run.workspace === null && mayStart(run, "workspace.open")),
  staleWorkspaceIsIdle: when((run) => run.workspaceIsStale && !isAtWork(run) && run.fault === null),
  hasWorkspace: when((run) => run.workspace !== null && !run.workspaceIsStale),
  couldNotBegin: when((run) => run.fault !== null && run.workspace === null && run.members.length === 0),
  firstLaneIsDue: when((run) => seatOf(run, 1).directory === null && mayOpenLane(run, 1)),
  setupFailed: when((run) => run.setupFailure !== null),
  removalIsDue: when((run) => awaitsRemoval(run) && !isAtWork(run)),
};

export const actions = {
  openWorkspace: act((run, out) => {
    const { id: runId, project, task, settings } = run;
    startJob(run, out, "workspace.open", {
      runId,
      project,
      name: task.slice(0, 200),
      isolation: settings.isolation,
      approved: settings.guarded?.map(({ key }) => key),
      carry: settings.carry,
    });
  }),

  takeWorkspace: actOn("workspace.open.done", (run, { key, result }) => {
    finishJob(run, key);
    run.workspace = result;
    seatOf(run, "planner").directory = result.plannerDirectory ?? run.project;
  }),

  openFirstLane: act((run, out) => openLane(run, out, 1)),

  takeLane: actOn("lane.open.done", (run, { key, result }) => {
    const lane = finishJob(run, key)?.lane;
    if (!lane) return;
    if (result.status === "setup_failed") {
      run.setupFailure = result.result;
      return;
    }
    seatOf(run, lane).directory = result.directory;
    if (lane === 1) seatOf(run, "reviewer").directory = result.directory;
  }),

  discardWorkspace: act((run, out) =>
    startJob(run, out, "workspace.remove", { workspace: workspaceOf(run), landed: false, force: true }),
  ),

  askForRemoval: actOn("cleanup", (run, { force }) => {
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

  removeWorkspace: act((run, out) => {
    const landed = run.landing !== null && run.landing.status !== "collided";
    startJob(run, out, "workspace.remove", {
      workspace: workspaceOf(run),
      landed,
      force: run.removal?.force ?? false,
    });
  }),

  takeRemoval: actOn("workspace.remove.done", (run, { key, result }) => {
    finishJob(run, key);
    if (run.removal) run.removal.result = result;
    if (!run.workspaceIsStale) return;
    Object.assign(run, { workspace: null, workspaceIsStale: false, baseline: null, setupFailure: null });
    for (const seat of run.seats) if (seat.role !== "planner") seat.directory = null;
  }),
};

export function mayOpenLane(run: Run, lane: number): boolean {
  return run.setupFailure === null && mayStart(run, "lane.open", lane);
}

export function openLane(run: Run, out: Outputs, lane: number): void {
  const { setup, carry, checkTimeout: timeoutMs } = run.settings;
  startJob(run, out, "lane.open", { workspace: workspaceOf(run), lane, setup, carry, timeoutMs });
}
