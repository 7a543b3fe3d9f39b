import type { Note } from "../../contract/briefs.ts";
import type { Authority } from "../../contract/interventions.ts";
import { agentFor } from "../../contract/roles.ts";
import type { HandInKind } from "../../contract/workflows.ts";
import { accessFor } from "../../contract/workflows.ts";
import type { Outputs } from "../commands.ts";
import type { WorkerSummary } from "../worker/worker.ts";
import {
  type Assignment,
  isBlocking,
  type WorkerEvent,
  type WorkerInput,
  workerId,
} from "../worker/worker.ts";
import { act, type Run, when, whenOn } from "./run.ts";

// Who works where: hiring workers for slots, and handing them their assignments.

/** A place in the team. Workers come and go; the slot keeps the directory and the assignment. */
export interface Slot {
  role: string;
  handIn: HandInKind;
  /** From 1, which also holds the merged tree. Null for the copy that is read before anything has changed. */
  worktree: number | null;
  directory: string | null;
  worker: string | null;
  /** It has had a worker, so the next is hired only when there is work. */
  staffed: boolean;
  assignment: Assignment | null;
  /** The worker has been told the assignment. */
  handed: boolean;
  /** What an intervention wants the next worker to be told, and to run on. */
  notes: Note[];
  model?: string;
}

/** A worker, as the run knows it. */
export interface Member extends WorkerSummary {
  alias: string;
  role: string;
  retired: boolean;
  pausedBy: Authority | null;
  /** The last generation whose stall was announced. */
  stalledIn: number;
}

/** The fields that identify a slot. */
export type Position = Pick<Slot, "role" | "handIn" | "worktree">;

export const guards = {
  slotsNeedAttention: when((run) => run.slots.some((slot) => needsWorker(slot) || awaitsHanding(run, slot))),
  answersAssignment: whenOn("worker.done", (run, { alias, assignmentId }) =>
    run.slots.some((slot) => slot.worker === alias && slot.handed && slot.assignment?.id === assignmentId),
  ),
};

export const actions = {
  staffSlots: act((run, out) => {
    for (const slot of run.slots) {
      if (needsWorker(slot)) hire(run, slot, out);
      if (awaitsHanding(run, slot)) hand(run, slot, out);
    }
  }),
};

export function newSlot(position: Position, directory: string | null = null): Slot {
  return { ...position, directory, worker: null, staffed: false, assignment: null, handed: false, notes: [] };
}

export function findSlot(slots: Slot[], { role, handIn, worktree }: Position): Slot | undefined {
  return slots.find((slot) => slot.role === role && slot.handIn === handIn && slot.worktree === worktree);
}

/** Adds the slot if the run has none like it yet. */
export function slotAt(run: Run, position: Position): Slot {
  const slot = findSlot(run.slots, position) ?? newSlot(position, directoryOf(run, position.worktree));
  if (!run.slots.includes(slot)) run.slots.push(slot);
  return slot;
}

/** Null until that worktree has been opened. */
export function directoryOf(run: Run, worktree: number | null): string | null {
  if (worktree === null) return run.workspace?.plannerDirectory ?? run.project;
  return run.slots.find((slot) => slot.worktree === worktree)?.directory ?? null;
}

export function slotOfWorker(run: Run, alias: string | undefined): Slot | undefined {
  return run.slots.find((slot) => slot.worker === alias);
}

export function memberOf(run: Run, alias: string | null | undefined): Member | undefined {
  return run.members.find((member) => member.alias === alias);
}

export function assign(slot: Slot, assignment: Omit<Assignment, "handIn">): void {
  slot.assignment = { ...assignment, handIn: slot.handIn };
  slot.handed = false;
}

export function tellWorker(run: Run, out: Outputs, alias: string, event: WorkerEvent): void {
  out.tell<"worker">(workerId(run.id, alias), event);
}

export function retire(run: Run, member: Member, out: Outputs): void {
  member.retired = true;
  member.pausedBy = null;
  tellWorker(run, out, member.alias, { type: "retire" });
}

/** Retires the slot's worker, if it has one, and takes the slot's assignment back. */
export function vacate(run: Run, slot: Slot, out: Outputs): void {
  const member = memberOf(run, slot.worker);
  if (member && !member.retired) retire(run, member, out);
  Object.assign(slot, { worker: null, assignment: null });
}

/** Whether some slot has an assignment that ends in this kind of hand-in. */
export function awaitsHandIn({ slots }: Run, kind: HandInKind): boolean {
  return slots.some(({ handIn, assignment }) => handIn === kind && assignment);
}

/** Sends an event to every worker that is not retired. */
export function tellTeam(run: Run, out: Outputs, event: WorkerEvent): void {
  for (const { alias, retired } of run.members) if (!retired) tellWorker(run, out, alias, event);
}

export function isHeldUp(member: Member | undefined): boolean {
  return member !== undefined && (member.retired || member.pausedBy !== null || isBlocking(member.trouble));
}

function needsWorker(slot: Slot): boolean {
  return slot.directory !== null && slot.worker === null && (slot.assignment !== null || !slot.staffed);
}

function awaitsHanding(run: Run, slot: Slot): boolean {
  const predecessorStillEdits = run.members.some(
    ({ role, retired, live }) => role === slot.role && retired && live,
  );
  return (
    slot.assignment !== null &&
    !slot.handed &&
    memberOf(run, slot.worker)?.retired === false &&
    !predecessorStillEdits
  );
}

function hire(run: Run, slot: Slot, out: Outputs): void {
  const { role, handIn, directory } = slot;
  const { stallAfter, onQuota, roles } = run.settings;
  const settings = roles[role];
  if (!directory || !settings) throw new Error(`${run.id} cannot hire a worker for the role ${role}.`);
  const alias = nextAlias(run, role);
  const isolated = run.workspace?.mode === "worktree" && directory !== run.project;
  const input: WorkerInput = {
    id: workerId(run.id, alias),
    runId: run.id,
    alias,
    role,
    agent: settings.agent ?? agentFor(handIn),
    access: accessFor(handIn),
    managerSessionID: run.managerSessionID,
    directory,
    keepOutOf: isolated ? run.root : undefined,
    rules: run.rules,
    settings: { ...settings, stallAfter, onQuota },
  };
  out.spawn("worker", input.id, input, run.id);
  slot.worker = alias;
  slot.staffed = true;
  run.members.push({
    alias,
    role,
    retired: false,
    pausedBy: null,
    stalledIn: 0,
    sessionID: null,
    trouble: null,
    working: false,
    live: false,
    lastNote: "",
    usage: { cost: 0, tokens: 0 },
  });
}

function hand(run: Run, slot: Slot, out: Outputs): void {
  const { worker, assignment, directory, notes, model } = slot;
  if (!worker || !assignment || !directory) return;
  const { amendments } = run;
  tellWorker(run, out, worker, {
    type: "assign",
    assignment: amendments ? { ...assignment, brief: { ...assignment.brief, amendments } } : assignment,
    directory,
    notes,
    model,
    cooldowns: run.cooldowns,
  });
  slot.handed = true;
  slot.notes = [];
  slot.model = undefined;
}

function nextAlias(run: Run, role: string): string {
  const hired = run.members.filter((member) => member.role === role).length;
  return hired === 0 ? role : `${role}-${hired + 1}`;
}
