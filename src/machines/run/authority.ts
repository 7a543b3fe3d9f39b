import { isRunning } from "./jobs.ts";
import type { InterventionEvent, Member, Run } from "./run.ts";
import { isHeldUp, memberOf, seatOfWorker } from "./seats.ts";

// Who may intervene, and whom an intervention means.

export const MAX_MANAGER_MOVES = 3;

export type Objection = "run_is_over" | "landing" | "manager_has_had_its_moves" | "needs_person";

export function objectionTo(run: Run, event: InterventionEvent): Objection | undefined {
  if (run.end) return "run_is_over";
  const stops = event.type === "intervene.cancel" || event.type === "intervene.pause";
  if (stops && isLanding(run)) return "landing";
  if (event.by === "person") return undefined;
  // Stopping spends nothing, so it stays open to a manager that has had its moves.
  if (event.by === "manager" && !stops && run.managerMoves >= MAX_MANAGER_MOVES)
    return "manager_has_had_its_moves";
  return isPersonsCall(run, event) ? "needs_person" : undefined;
}

/** From here on the user's tree is being changed, and a run that stopped would report otherwise. */
export function isLanding(run: Run): boolean {
  return isRunning(run, "workspace.land") || run.landing !== null;
}

/** The worker that is named, or else the only one that can be meant. */
export function targetOf(run: Run, { type, targetAlias }: InterventionEvent): Member | undefined {
  if (targetAlias !== undefined) return memberOf(run, targetAlias);
  if (type === "intervene.pause" || type === "intervene.cancel") return undefined;
  const assigned = run.members.filter(({ alias }) => seatOfWorker(run, alias)?.assignment);
  const troubled = (type === "intervene.resume" ? run.members : assigned).filter(
    (member) => seatOfWorker(run, member.alias) && (isHeldUp(member) || member.trouble),
  );
  const candidates = troubled.length > 0 ? troubled : assigned;
  return candidates.length === 1 ? candidates[0] : undefined;
}

function isPersonsCall(run: Run, event: InterventionEvent): boolean {
  switch (event.type) {
    case "intervene.approve":
      // A peer approves the plan for its own task, but never a command on this machine.
      return event.by !== "peer" || run.unapproved.length > 0;
    case "intervene.waive":
    case "intervene.extend":
      return true;
    case "intervene.pause":
    case "intervene.cancel":
      return event.by === "manager" && isInPersonsHands(targetOf(run, event));
    case "intervene.resume":
      return run.pause && event.targetAlias === undefined
        ? run.pause.by === "person"
        : isInPersonsHands(targetOf(run, event));
    case "intervene.unblock": {
      const target = targetOf(run, event);
      return isInPersonsHands(target) && !(event.by === "peer" && showsQuestion(target));
    }
    default:
      return isInPersonsHands(targetOf(run, event));
  }
}

/** Whoever sent the task may answer what a worker asks about it, unless a person has paused that worker. */
function showsQuestion(member: Member | undefined): boolean {
  return (
    member?.pausedBy !== "person" && member?.trouble?.kind === "waiting" && member.trouble.on === "question"
  );
}

function isInPersonsHands(member: Member | undefined): boolean {
  return (
    member?.pausedBy === "person" ||
    member?.trouble?.kind === "taken_over" ||
    member?.trouble?.kind === "waiting"
  );
}
