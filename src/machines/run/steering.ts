import type { Note } from "../../contract/briefs.ts";
import type { Outputs } from "../commands.ts";
import { tellInbox } from "../inbox/inbox.ts";
import { targetOf } from "./authority.ts";
import { anyIntervention } from "./interventions.ts";
import { actOn, type InterventionEvent, type Member, type Run, type Seat, whenOn } from "./run.ts";
import { assign, memberOf, seatOfWorker, tellWorker } from "./seats.ts";

// Interventions on one worker.

export const guards = {
  targetIsInTheTeam: whenOn(anyIntervention, (run, event) => targetOf(run, event)?.retired === false),
  targetHasAssignment: whenOn(anyIntervention, (run, event) =>
    Boolean(seatOfWorker(run, targetOf(run, event)?.alias)?.assignment),
  ),
  targetIsPausedOrTakenOver: whenOn(anyIntervention, (run, event) => {
    const target = targetOf(run, event);
    return Boolean(target?.pausedBy) || target?.trouble?.kind === "taken_over";
  }),
  heirIsFree: whenOn("intervene.reassign", (run, event) => {
    const target = targetOf(run, event);
    return (
      event.handoffTo === undefined ||
      (target !== undefined && heirsOf(run, target).includes(event.handoffTo))
    );
  }),
};

export const actions = {
  retryWorker: steer((run, target, event, out) => {
    const seat = seatOfWorker(run, target.alias);
    if (seat && !seat.handed) leaveAtSeat(seat, event);
    else tellWorker(run, out, target.alias, { type: "retry", model: event.model, note: noteOf(event) });
    letGoOn(run, target, out);
  }),

  nudgeWorker: steer((run, target, event, out) => {
    const note = noteOf(event) ?? {
      from: event.by,
      text: "Go on with your assignment, using your own judgement.",
    };
    // A turn that waits at a prompt would never read the note.
    const interrupt = event.interrupt === true || target.trouble?.kind === "waiting";
    tellWorker(run, out, target.alias, { type: "nudge", note, interrupt });
    if (event.type === "intervene.unblock") letGoOn(run, target, out);
  }),

  reassignWork: steer((run, target, event, out) => {
    const seat = seatOfWorker(run, target.alias);
    if (!seat?.assignment) return;
    retire(run, target, out);
    const heirsSeat = seatOfWorker(run, event.handoffTo);
    if (heirsSeat) heirsSeat.worker = null;
    seat.worker = event.handoffTo ?? null;
    leaveAtSeat(seat, event);

    const lastNote = target.trouble?.kind === "asked" ? target.trouble.text : target.lastNote;
    const { followUp } = seat.assignment;
    const handover = { kind: "handover", from: target.alias, lastNote } as const;
    const saysWhatIsLeft = followUp && followUp.kind !== "handover";
    assign(seat, { ...seat.assignment, followUp: saysWhatIsLeft ? followUp : handover });
  }),

  pauseWorker: steer((run, target, { by }, out) => {
    if (target.pausedBy !== "person") target.pausedBy = by;
    tellWorker(run, out, target.alias, { type: "hold", by });
  }),

  resumeWorker: steer((run, target, _, out) => letGoOn(run, target, out)),

  cancelWorker: steer((run, target, _, out) => {
    retire(run, target, out);
    // With an assignment it keeps its seat, so that nobody is hired against the will of whoever canceled it.
    const seat = seatOfWorker(run, target.alias);
    if (seat && !seat.assignment) seat.worker = null;
  }),
};

/** The workers that could take over from this one. */
export function heirsOf(run: Run, target: Member): string[] {
  return run.seats.flatMap(({ role, worker, assignment, lane }) => {
    const holdsStep = run.steps.some((step) => step.lane === lane && step.state !== "merged");
    const isFree =
      role === target.role && !assignment && !holdsStep && memberOf(run, worker)?.pausedBy === null;
    return isFree && worker ? [worker] : [];
  });
}

function steer(
  rule: (run: Run, target: Member, event: InterventionEvent, out: Outputs) => void,
): ReturnType<typeof actOn> {
  return actOn(anyIntervention, (run, event, out) => {
    const target = targetOf(run, event);
    if (target) rule(run, target, event, out);
  });
}

/** Whoever is handed the seat's assignment next gets the intervention's note and model with it. */
function leaveAtSeat(seat: Seat, event: InterventionEvent): void {
  const note = noteOf(event);
  if (note) seat.notes.push(note);
  seat.model = event.model ?? seat.model;
}

function letGoOn(run: Run, target: Member, out: Outputs): void {
  if (target.pausedBy)
    tellWorker(run, out, target.alias, { type: "release", holders: ["person", "manager", "peer"] });
  if (target.trouble?.kind === "taken_over" && target.sessionID)
    tellInbox(out, target.sessionID, { type: "resume" });
  target.pausedBy = null;
}

function retire(run: Run, target: Member, out: Outputs): void {
  target.retired = true;
  target.pausedBy = null;
  tellWorker(run, out, target.alias, { type: "retire" });
}

function noteOf({ by, note, deliverables = [] }: InterventionEvent): Note | undefined {
  const text = [note, deliverables.length > 0 && `Deliverables: ${deliverables.join(", ")}`]
    .filter(Boolean)
    .join("\n");
  return text ? { from: by, text } : undefined;
}
