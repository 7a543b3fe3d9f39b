import type { Note } from "../../contract/briefs.ts";
import { Authority } from "../../contract/interventions.ts";
import { accessFor } from "../../contract/workflows.ts";
import type { Outputs } from "../commands.ts";
import { tellInbox } from "../inbox/inbox.ts";
import { targetOf } from "./authority.ts";
import type { InterventionEvent } from "./events.ts";
import { anyIntervention } from "./interventions.ts";
import { actOn, type Run, whenOn } from "./run.ts";
import type { Member, Slot } from "./slots.ts";
import { assign, memberOf, retire, slotOfWorker, tellWorker } from "./slots.ts";
import { stepInWorktree } from "./steps.ts";

// Interventions on one worker.

export const guards = {
  targetIsInTheTeam: whenOn(anyIntervention, (run, event) => targetOf(run, event)?.retired === false),
  targetHasAssignment: whenOn(anyIntervention, (run, event) =>
    Boolean(slotOfWorker(run, targetOf(run, event)?.alias)?.assignment),
  ),
  targetIsPausedOrTakenOver: whenOn(anyIntervention, (run, event) => {
    const target = targetOf(run, event);
    return Boolean(target?.pausedBy) || target?.trouble?.kind === "taken_over";
  }),
  successorIsFree: whenOn("intervene.reassign", (run, event) => {
    const target = targetOf(run, event);
    return (
      event.handoffTo === undefined ||
      (target !== undefined && successorsOf(run, target).includes(event.handoffTo))
    );
  }),
};

export const actions = {
  retryWorker: steer((run, target, event, out) => {
    const slot = slotOfWorker(run, target.alias);
    if (slot && !slot.handed) leaveAtSlot(slot, event);
    else tellWorker(run, out, target.alias, { type: "retry", model: event.model, note: noteOf(event) });
    letGoOn(run, target, out);
  }),

  nudgeWorker: steer((run, target, event, out) => {
    const note = noteOf(event) ?? {
      from: "relay",
      text: "Go on with your assignment, using your own judgement.",
    };
    // A turn that waits at a prompt would never read the note.
    const interrupt = event.interrupt === true || target.trouble?.kind === "waiting";
    tellWorker(run, out, target.alias, { type: "nudge", note, interrupt });
    if (event.type === "intervene.unblock") letGoOn(run, target, out);
  }),

  reassignWork: steer((run, target, event, out) => {
    const slot = slotOfWorker(run, target.alias);
    if (!slot?.assignment) return;
    retire(run, target, out);
    const successorsSlot = slotOfWorker(run, event.handoffTo);
    if (successorsSlot) successorsSlot.worker = null;
    slot.worker = event.handoffTo ?? null;
    leaveAtSlot(slot, event);

    const lastNote = target.trouble?.kind === "asked" ? target.trouble.text : target.lastNote;
    const { followUp } = slot.assignment;
    const handover = { kind: "handover", from: target.alias, lastNote } as const;
    const saysWhatIsLeft = followUp && followUp.kind !== "handover";
    assign(slot, { ...slot.assignment, followUp: saysWhatIsLeft ? followUp : handover });
  }),

  pauseWorker: steer((run, target, { by }, out) => {
    if (target.pausedBy !== "person") target.pausedBy = by;
    tellWorker(run, out, target.alias, { type: "hold", by });
  }),

  resumeWorker: steer((run, target, _, out) => letGoOn(run, target, out)),

  cancelWorker: steer((run, target, _, out) => {
    retire(run, target, out);
    // With an assignment it keeps its slot, so that no new worker starts until somebody reassigns the work.
    const slot = slotOfWorker(run, target.alias);
    if (slot && !slot.assignment) slot.worker = null;
  }),
};

/** The workers that could take over from this one. */
export function successorsOf(run: Run, target: Member): string[] {
  const own = slotOfWorker(run, target.alias);
  return run.slots.flatMap(({ role, handIn, worker, assignment, worktree }) => {
    const holdsStep = accessFor(handIn) === "write" && stepInWorktree(run, worktree) !== undefined;
    const isAlike = role === target.role && handIn === (own?.handIn ?? handIn);
    const isFree = isAlike && !assignment && !holdsStep && memberOf(run, worker)?.pausedBy === null;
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

/** Whoever is handed the slot's assignment next gets the intervention's note and model with it. */
function leaveAtSlot(slot: Slot, event: InterventionEvent): void {
  const note = noteOf(event);
  if (note) slot.notes.push(note);
  slot.model = event.model ?? slot.model;
}

function letGoOn(run: Run, target: Member, out: Outputs): void {
  if (target.pausedBy)
    tellWorker(run, out, target.alias, { type: "release", holders: [...Authority.options] });
  if (target.trouble?.kind === "taken_over" && target.sessionID)
    tellInbox(out, target.sessionID, { type: "resume" });
  target.pausedBy = null;
}

function noteOf({ by, note, deliverables = [] }: InterventionEvent): Note | undefined {
  const text = [note, deliverables.length > 0 && `Deliverables: ${deliverables.join(", ")}`]
    .filter(Boolean)
    .join("\n");
  return text ? { from: by, text } : undefined;
}
