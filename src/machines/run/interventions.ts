import { Action, actions as actionNames } from "../../contract/interventions.ts";
import { duration } from "../../contract/text.ts";
import { failedChecks } from "./acceptance.ts";
import { isLanding, objectionTo, targetOf } from "./authority.ts";
import { assignPlanner, unexplainedCommands } from "./planning.ts";
import type { InterventionEvent, Run } from "./run.ts";
import { act, actOn, when, whenOn } from "./run.ts";
import { seatOf, seatOfWorker } from "./seats.ts";

// Interventions on the run as a whole. Those on one worker are in steering.ts.

const KEPT_INTERVENTIONS = 50;

export const anyIntervention = actionNames.map((action) => `intervene.${action}` as const);

export const guards = {
  isPermitted: whenOn(anyIntervention, (run, event) => objectionTo(run, event) === undefined),
  meansTheRun: whenOn(anyIntervention, (_, { targetAlias }) => targetAlias === undefined),
  hasNote: whenOn(anyIntervention, (_, { note }) => note !== undefined),
  checksFail: when((run) => failedChecks(run).length > 0),
  isPaused: when((run) => run.pause !== null),
  /** A person's pause replaces a model's, never the other way round. */
  pauseIsNew: whenOn(
    "intervene.pause",
    ({ pause }, { by }) => !pause || (by === "person" && pause.by !== "person"),
  ),
  isOver: when((run) => run.end !== null),
  canBeStopped: when((run) => run.end === null && !isLanding(run)),
  hostIsAway: when((run) => run.hostAway),
  wasAwayTooLong: whenOn(
    "host.adopted",
    (run, { awayMs }) => awayMs > run.settings.resumeWithin && !run.pause,
  ),
  managerHasActed: when((run) => run.managerMoves + run.managerWakes > 0),
};

export const actions = {
  recordRunIntervention: actOn(anyIntervention, (run, event, out) => record(run, event, out.now, undefined)),

  recordWorkerIntervention: actOn(anyIntervention, (run, event, out) =>
    record(run, event, out.now, targetOf(run, event)?.alias),
  ),

  trustManagerAgain: act(trustManagerAgain),

  approveCommands: act((run) => {
    // Until now the run was prepared to be isolated, in case the user would not agree.
    if (run.inPlace) Object.assign(run.settings, { isolation: "none", setup: [] });
    run.unapproved = [];
  }),

  dropCommands: act((run) => {
    const isKept = (command: string): boolean => !run.unapproved.includes(command);
    run.waived.push(...run.settings.checks.filter((command) => !isKept(command)));
    run.settings.checks = run.settings.checks.filter(isKept);
    run.settings.setup = run.settings.setup.filter(isKept);
    run.settings.trialChecks &&= run.settings.trialChecks.filter(isKept);
    run.settings.guarded &&= run.settings.guarded.filter(({ shown }) => isKept(shown));
    if (run.settings.isolation === "worktree") run.inPlace = false;
    run.unapproved = [];
  }),

  approvePlan: act((run) => {
    if (run.plan) run.plan.approved = true;
  }),

  sendPlanBack: actOn("intervene.unblock", (run, { note = "" }) => {
    run.plan = null;
    assignPlanner(run, { kind: "plan_sent_back", note });
  }),

  waiveStartingFailures: act((run) => {
    run.waived.push(...unexplainedCommands(run));
  }),

  claimStartingFailures: act((run) => {
    run.fixes.push(...unexplainedCommands(run));
  }),

  waiveFailedChecks: act((run) => {
    run.waived.push(...failedChecks(run).map(({ command }) => command));
  }),

  grantRounds: actOn("intervene.extend", (run, { by, note }) => {
    run.maxRounds = run.round + Math.max(1, run.settings.maxRounds);
    if (note) seatOf(run, 1).notes.push({ from: by, text: note });
  }),

  clearFault: act((run) => {
    run.fault = null;
  }),

  prepareAgain: act((run) => {
    run.setupFailure = null;
    // Until a step has begun, nothing is lost by starting from the user's tree as they have mended it.
    run.workspaceIsStale = run.steps.length === 0;
  }),

  pauseRun: actOn("intervene.pause", (run, { by, note }) => {
    run.pause = { by, reason: `Paused by the ${by}${note ? `: ${note}` : "."}` };
  }),

  pauseAfterAbsence: actOn("host.adopted", (run, { awayMs }) => {
    const reason = `OpenCode was closed for ${duration(awayMs)}, longer than resumeWithin, so the run waits for you before it spends more.`;
    run.pause = { by: "person", reason };
  }),

  unpauseRun: act((run) => {
    run.pause = null;
  }),

  noteHostLost: act((run) => {
    run.hostAway = true;
  }),

  noteHostBack: act((run) => {
    run.hostAway = false;
  }),
};

function trustManagerAgain(run: Run): void {
  run.managerMoves = 0;
  run.managerWakes = 0;
}

function record(run: Run, event: InterventionEvent, now: number, targetAlias: string | undefined): void {
  const action = Action.parse(event.type.slice("intervene.".length));
  // Only what sets a worker going can turn out not to have helped.
  const setsGoing = action !== "pause" && action !== "cancel";
  const assignmentId = setsGoing && targetAlias ? seatOfWorker(run, targetAlias)?.assignment?.id : undefined;
  const status = assignmentId ? "pending" : "resolved";
  const at = new Date(now).toISOString();
  run.interventions.push({ action, targetAlias, by: event.by, at, status, assignmentId });
  run.interventions = run.interventions.slice(-KEPT_INTERVENTIONS);
  // Whoever pauses a run knows of it, and whatever blocks it after another intervention is news again.
  run.announced = action === "pause" ? [...run.announced, "paused"] : [];
  if (event.by === "manager") run.managerMoves += 1;
  else trustManagerAgain(run);
}
