import type { Role } from "../../contract/roles.ts";
import type { Outputs } from "../commands.ts";
import {
  type Assignment,
  isBlocking,
  type WorkerEvent,
  type WorkerInput,
  workerId,
} from "../worker/worker.ts";
import { act, type Member, type Run, type Seat, when, whenOn } from "./run.ts";

// Who works where: hiring workers for seats, and handing them their assignments.

export const guards = {
  seatsNeedAttention: when((run) => run.seats.some((seat) => needsWorker(seat) || awaitsHanding(run, seat))),
  everyoneIsHeldUp: when(everyoneIsHeldUp),
  answersAssignment: whenOn("worker.done", (run, { alias, assignmentId }) =>
    run.seats.some((seat) => seat.worker === alias && seat.handed && seat.assignment?.id === assignmentId),
  ),
};

export const actions = {
  staffSeats: act((run, out) => {
    for (const seat of run.seats) {
      if (needsWorker(seat)) hire(run, seat, out);
      if (awaitsHanding(run, seat)) hand(run, seat, out);
    }
  }),
};

export function seatOf(run: Run, place: "planner" | "reviewer" | number): Seat {
  const seat = run.seats.find(({ role, lane }) => role === place || lane === place);
  if (!seat) throw new Error(`${run.id} has no seat for ${place}.`);
  return seat;
}

export function seatOfWorker(run: Run, alias: string | undefined): Seat | undefined {
  return run.seats.find((seat) => seat.worker === alias);
}

export function memberOf(run: Run, alias: string | null | undefined): Member | undefined {
  return run.members.find((member) => member.alias === alias);
}

export function assign(seat: Seat, assignment: Assignment): void {
  seat.assignment = assignment;
  seat.handed = false;
}

export function tellWorker(run: Run, out: Outputs, alias: string, event: WorkerEvent): void {
  out.tell<"worker">(workerId(run.id, alias), event);
}

export function isHeldUp(member: Member | undefined): boolean {
  return member !== undefined && (member.retired || member.pausedBy !== null || isBlocking(member.trouble));
}

/** True when nothing can move until one of the workers gets help or reaches its reset time. */
function everyoneIsHeldUp(run: Run): boolean {
  const assigned = run.seats.filter((seat) => seat.assignment);
  return (
    assigned.length > 0 &&
    assigned.every((seat) => isHeldUp(memberOf(run, seat.worker))) &&
    run.jobs.length === 0 &&
    !run.steps.some(({ state }) => state === "handed_in" || state === "opening")
  );
}

function needsWorker(seat: Seat): boolean {
  return seat.directory !== null && seat.worker === null && (seat.assignment !== null || !seat.staffed);
}

function awaitsHanding(run: Run, seat: Seat): boolean {
  const predecessorStillEdits = run.members.some(
    ({ role, retired, live }) => role === seat.role && retired && live,
  );
  return (
    seat.assignment !== null &&
    !seat.handed &&
    memberOf(run, seat.worker)?.retired === false &&
    !predecessorStillEdits
  );
}

function hire(run: Run, seat: Seat, out: Outputs): void {
  const { role, directory } = seat;
  if (!directory) return;
  const alias = nextAlias(run, role);
  const { stallAfter, onQuota, roles } = run.settings;
  const isolated = run.workspace?.mode === "worktree" && directory !== run.project;
  const input: WorkerInput = {
    id: workerId(run.id, alias),
    runId: run.id,
    alias,
    role,
    managerSessionID: run.managerSessionID,
    directory,
    keepOutOf: isolated ? run.root : undefined,
    rules: run.rules,
    settings: { ...roles[role], stallAfter, onQuota },
  };
  out.spawn("worker", input.id, input, run.id);
  seat.worker = alias;
  seat.staffed = true;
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

function hand(run: Run, seat: Seat, out: Outputs): void {
  const { worker, assignment, directory, notes, model } = seat;
  if (!worker || !assignment || !directory) return;
  tellWorker(run, out, worker, {
    type: "assign",
    assignment,
    directory,
    notes,
    model,
    cooldowns: run.cooldowns,
  });
  seat.handed = true;
  seat.notes = [];
  seat.model = undefined;
}

function nextAlias(run: Run, role: Role): string {
  const hired = run.members.filter((member) => member.role === role).length;
  return hired === 0 ? role : `${role}-${hired + 1}`;
}
