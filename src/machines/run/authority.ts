import type { Authority } from "../../contract/interventions.ts";
import { planAwaitsApproval } from "../stages/plan.ts";
import type { InterventionEvent } from "./events.ts";
import { isRunning } from "./jobs.ts";
import { hasSomethingToDrop } from "./preparation.ts";
import { landsLater, type Run } from "./run.ts";
import type { Member } from "./slots.ts";
import { isHeldUp, memberOf, slotOfWorker } from "./slots.ts";

// Who may intervene, and whom an intervention means.

export const MAX_MANAGER_INTERVENTIONS = 3;

export type Objection = "run_is_over" | "landing" | "manager_limit_reached" | "needs_user";

export function objectionTo(run: Run, event: InterventionEvent): Objection | undefined {
  if (run.end) return "run_is_over";
  const stops = event.type === "intervene.cancel" || event.type === "intervene.pause";
  const stopsConfirmation =
    event.type === "intervene.cancel" && run.stopping === null && isRunning(run, "workspace.confirm");
  if (stops && isLanding(run) && !stopsConfirmation) return "landing";
  if (event.type === "intervene.amend" && (landsLater(run) || run.landing || isLanding(run)))
    return "landing";
  if (event.by === "person") return undefined;
  // Stopping spends nothing, so it stays open to a manager that has reached its limit.
  if (event.by === "manager" && !stops && run.managerMoves >= MAX_MANAGER_INTERVENTIONS)
    return "manager_limit_reached";
  return isUsersCall(run, event) ? "needs_user" : undefined;
}

/** Cleaning up an open run cancels it, and `force` drops work. Only the user may do either. */
export function objectionToCleanup(
  run: Run,
  force: boolean,
  by: Authority,
): "run_is_open" | "needs_user" | undefined {
  if (!force) return run.end ? undefined : "run_is_open";
  return by !== "person" && (!run.end || hasSomethingToDrop(run)) ? "needs_user" : undefined;
}

/** Cleaning up a worker cancels it, so one that has an assignment needs `force`. */
export function mayCleanUpWorker(run: Run, alias: string, force: boolean): boolean {
  return force || !slotOfWorker(run, alias)?.assignment;
}

/** Whether the user's files are being changed. A run that stopped now would wrongly report them as untouched. */
export function isLanding(run: Run): boolean {
  const isWriting = isRunning(run, "workspace.land") || isRunning(run, "workspace.undo");
  return isWriting || (run.landing !== null && run.fault === null);
}

/** The worker that is named, or else the only one that can be meant. */
export function targetOf(run: Run, { type, targetAlias }: InterventionEvent): Member | undefined {
  if (targetAlias !== undefined) return memberOf(run, targetAlias);
  if (type === "intervene.pause" || type === "intervene.cancel") return undefined;
  const assigned = run.members.filter(({ alias }) => slotOfWorker(run, alias)?.assignment);
  const heldUp = (type === "intervene.resume" ? run.members : assigned).filter(
    (member) => slotOfWorker(run, member.alias) && (isHeldUp(member) || member.trouble),
  );
  const candidates = heldUp.length > 0 ? heldUp : assigned;
  return candidates.length === 1 ? candidates[0] : undefined;
}

function isUsersCall(run: Run, event: InterventionEvent): boolean {
  switch (event.type) {
    case "intervene.approve":
      // A peer approves the plan for its own task, but never a command on this machine.
      return event.by !== "peer" || run.unapproved.length > 0 || !planAwaitsApproval(run);
    case "intervene.waive":
    case "intervene.extend":
      return true;
    case "intervene.amend":
      return run.members.some((member) => !member.retired && isInUsersHands(member));
    case "intervene.pause":
    case "intervene.cancel":
      return event.by !== "peer" && isInUsersHands(targetOf(run, event));
    case "intervene.resume":
      return run.pause && event.targetAlias === undefined
        ? run.pause.by === "person"
        : isInUsersHands(targetOf(run, event));
    case "intervene.unblock": {
      const target = targetOf(run, event);
      return isInUsersHands(target) && !(event.by !== "manager" && showsQuestion(target));
    }
    case "intervene.retry":
      // A model can edit the settings file, and must not choose the checks that judge its team.
      return event.settings !== undefined || isInUsersHands(targetOf(run, event));
    default:
      return isInUsersHands(targetOf(run, event));
  }
}

/** Whoever sent the task may answer what a worker asks about it, unless a user has paused that worker. */
function showsQuestion(member: Member | undefined): boolean {
  return (
    member?.pausedBy !== "person" && member?.trouble?.kind === "waiting" && member.trouble.on === "question"
  );
}

function isInUsersHands(member: Member | undefined): boolean {
  return (
    member?.pausedBy === "person" ||
    member?.trouble?.kind === "taken_over" ||
    member?.trouble?.kind === "waiting"
  );
}
