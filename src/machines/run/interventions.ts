import type { FailedCheck } from "../../contract/briefs.ts";
import { Action, actions as actionNames, nounFor } from "../../contract/interventions.ts";
import { duration } from "../../contract/text.ts";
import { testsAwaitUser, testsForUser } from "../stages/verify.ts";
import { isLanding, objectionTo, targetOf } from "./authority.ts";
import { startsFromRed, unusableChecks } from "./baseline.ts";
import type { InterventionEvent } from "./events.ts";
import { waiversFor } from "./failures.ts";
import { hasBeenJudged, readSettingsLater, takeSettings, workflowCommandsOf } from "./new-settings.ts";
import { beginStage, currentNode, nodeOf, outcomeOf, roundsAreUsed } from "./progress.ts";
import { awaitsPushApproval } from "./pull-request.ts";
import { isQueued } from "./queue.ts";
import { act, actOn, type Run, resultOf, when, whenOn } from "./run.ts";
import { slotOfWorker } from "./slots.ts";

// Interventions on the run as a whole. Those on one worker are in steering.ts.

const KEPT_INTERVENTIONS = 50;

export const anyIntervention = actionNames.map((action) => `intervene.${action}` as const);

export const guards = {
  isPermitted: whenOn(anyIntervention, (run, event) => objectionTo(run, event) === undefined),
  meansTheRun: whenOn(anyIntervention, (_, { targetAlias }) => targetAlias === undefined),
  hasNote: whenOn(anyIntervention, (_, { note }) => note !== undefined),
  namesTests: whenOn("intervene.waive", (_, { tests = [] }) => tests.length > 0),
  bringsSettings: whenOn(
    "intervene.retry",
    (run, { settings }) => settings !== undefined && !hasBeenJudged(run),
  ),
  showsFailures: when((run) => waiversFor(shownFailures(run)).length > 0),
  checksStillFail: when((run) => roundsAreUsed(run) && currentNode(run).stage.kind === "check"),
  isPaused: when((run) => run.pause !== null),
  /** A user's pause replaces a model's pause. A model's never replaces a user's. */
  pauseIsNew: whenOn(
    "intervene.pause",
    ({ pause }, { by }) => !pause || (by === "person" && pause.by !== "person"),
  ),
  canBeStopped: when((run) => run.end === null && !isLanding(run)),
  wasAwayTooLong: whenOn(
    "host.adopted",
    (run, { awayMs }) => awayMs > run.settings.resumeWithin && !run.pause && !isQueued(run),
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
    if (run.settings.guarded?.some(({ key }) => key === "confirm")) run.settings.confirm = true;
    if (awaitsPushApproval(run)) run.settings.land = "pr";
    run.unapproved = [];
  }),

  dropCommands: act((run) => {
    const isKept = (command: string): boolean => !run.unapproved.includes(command);
    run.skipped.push(
      ...[...run.settings.checks, ...workflowCommandsOf(run)].filter((command) => !isKept(command)),
    );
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

  sendPlanBack: actOn("intervene.unblock", (run, { note }) => {
    run.plan = null;
    run.feedback = { failedChecks: [], findings: [], userNote: note };
  }),

  approveStage: actOn("intervene.approve", (run, { note }) => decideStage(run, "approved", note)),
  rejectStage: actOn("intervene.unblock", (run, { note }) => decideStage(run, "rejected", note)),
  refuseTests: actOn("intervene.unblock", (run, { note }) => decideStage(run, "refused", note)),

  declareStartingFailures: act((run) => {
    run.fixes.push(...unusableChecks(run).map(({ command }) => command));
  }),

  waiveWhatWasShown: act((run) => {
    run.waivers.push(...waiversFor(shownFailures(run)));
  }),

  waiveNamedTests: actOn("intervene.waive", (run, { tests = [] }) => {
    run.waivers.push(...tests.map((name) => ({ name })));
  }),

  grantRounds: actOn("intervene.extend", (run, { by, note }) => {
    run.maxRounds = run.round + Math.max(1, run.settings.maxRounds);
    const edge = currentNode(run).edges.find(({ outcome }) => outcome === outcomeOf(run));
    const next = nodeOf(run, edge?.target ?? null);
    const [wanted] = next?.kind.roles?.(next.stage) ?? [];
    const slot = run.slots.find(({ role, handIn }) => role === wanted?.role && handIn === wanted.handIn);
    if (note) slot?.notes.push({ from: by, text: note });
  }),

  takeSettings: actOn("intervene.retry", (run, { settings }, out) => {
    if (settings === "unread") readSettingsLater(run, out);
    else if (settings) takeSettings(run, settings, out);
  }),

  checkAgain: act((run) => beginStage(run, currentNode(run).stage.name)),

  allowAnotherTreeChange: act((run) => {
    run.treeChanges = [];
  }),

  clearFault: act((run) => {
    run.fault = null;
  }),

  prepareAgain: act((run) => {
    run.setupFailure = null;
    // Until a step has begun, nothing is lost by starting from the user's tree as they have fixed it.
    run.workspaceIsStale = !run.edited;
  }),

  pauseRun: actOn("intervene.pause", (run, { by, note }, out) => {
    const reason = `Paused by the ${nounFor(by)}${note ? `: ${note}` : "."}`;
    run.pause = { by, reason, since: run.pause?.since ?? out.now };
  }),

  pauseAfterAbsence: actOn("host.adopted", (run, { awayMs }, out) => {
    run.pause = { by: "person", reason: describeAbsence(awayMs), since: out.now };
  }),

  unpauseRun: act((run, out) => {
    run.pausedMs = (run.pausedMs ?? 0) + out.now - (run.pause?.since ?? out.now);
    run.pause = null;
  }),

  noteHostLost: act((run) => {
    run.hostAway = true;
  }),

  noteHostBack: act((run) => {
    run.hostAway = false;
  }),
};

export function describeAbsence(awayMs: number): string {
  return `OpenCode was closed for ${duration(awayMs)}, longer than resumeWithin, so the run waits for you before it spends more.`;
}

/** The failures for which the run is blocked, as the user is shown them. */
export function shownFailures(run: Run): FailedCheck[] {
  if (startsFromRed(run)) return unusableChecks(run);
  if (testsAwaitUser(run)) return testsForUser(run);
  const node = roundsAreUsed(run) ? currentNode(run) : undefined;
  return node?.kind.feedback?.(run, node.stage).failedChecks ?? [];
}

function decideStage(run: Run, outcome: string, text = ""): void {
  Object.assign(resultOf(run, currentNode(run).stage), { outcome, text, tree: run.change?.tree ?? null });
}

function trustManagerAgain(run: Run): void {
  run.managerMoves = 0;
  run.managerWakes = 0;
}

function record(run: Run, event: InterventionEvent, now: number, targetAlias: string | undefined): void {
  const action = Action.parse(event.type.slice("intervene.".length));
  // A pause or a cancel is resolved at once. Any other intervention is judged by how the worker's assignment goes on.
  const setsGoing = action !== "pause" && action !== "cancel";
  const assignmentId = setsGoing && targetAlias ? slotOfWorker(run, targetAlias)?.assignment?.id : undefined;
  const status = assignmentId ? "pending" : "resolved";
  const at = new Date(now).toISOString();
  run.interventions.push({ action, targetAlias, by: event.by, at, status, assignmentId });
  run.interventions = run.interventions.slice(-KEPT_INTERVENTIONS);
  // A pause is not announced to whoever made it. After any other intervention, each blocker is announced again.
  run.announced = action === "pause" ? [...run.announced, "paused"] : [];
  if (event.by === "manager") run.managerMoves += 1;
  else trustManagerAgain(run);
}
