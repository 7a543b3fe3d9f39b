import { RelayError } from "../../contract/errors.ts";
import type { Member, Recipient, Sent } from "../../contract/rooms.ts";
import type { SignalReading } from "../../contract/signals.ts";
import { readSignal } from "../../machines/signals/read-signal.ts";
import { workerId } from "../../machines/worker/worker.ts";
import type { Transaction } from "../engine/transaction.ts";
import { readRun, readWorker } from "../runs/actors.ts";
import { intervene } from "../runs/intervening.ts";
import { aliasesOf } from "./directory.ts";

// In a team's room a message becomes an event for the charts, which alone decide who is prompted and when.

export interface TeamMessage {
  runId: string;
  sender: Member;
  recipients: Member[];
  isDirect: boolean;
  text: string;
}

type Routed = Pick<Sent, "recipients" | "signal" | "note">;

const WITH_NEXT_PROMPT =
  "It arrives with that worker's next prompt, if there is one. Do not wait for an answer.";

export function routeInTeam(tx: Transaction, message: TeamMessage): Promise<Routed> {
  return message.sender.role === "owner" ? fromManager(tx, message) : fromWorker(tx, message);
}

async function fromManager(
  tx: Transaction,
  { runId, recipients, isDirect, text }: TeamMessage,
): Promise<Routed> {
  const [target] = recipients;
  if (isDirect && target) {
    await intervene(tx, runId, "nudge", { by: "manager", targetAlias: target.alias, note: text });
    const reason = "It arrives with that worker's next turn, and counts as one of your interventions.";
    return { recipients: [queued(target, reason)] };
  }
  const active = await activeWorkers(tx, runId);
  const reached = recipients.filter((member) => active.some(({ alias }) => alias === member.alias));
  for (const { alias } of reached)
    await tx.send<"worker">(workerId(runId, alias), { type: "note", note: { from: "manager", text } });
  return {
    recipients: reached.map((member) => queued(member, WITH_NEXT_PROMPT)),
    note: "A broadcast wakes nobody. To make a worker act on it, name it in targetAlias.",
  };
}

async function fromWorker(tx: Transaction, message: TeamMessage): Promise<Routed> {
  const { runId, sender, recipients, isDirect, text } = message;
  const id = workerId(runId, sender.alias);
  const reading = readSignal(text, (await readWorker(tx, id)).context.assignment?.handIn ?? "work");
  if (reading.found !== "nothing") return { recipients: [], signal: await signal(tx, id, reading) };

  const active = await activeWorkers(tx, runId);
  if (!active.some(({ alias }) => alias === sender.alias))
    throw new RelayError("FORBIDDEN", "You are no longer part of this run. End your turn.");
  const [target] = recipients;
  if (!isDirect || !target) {
    const note =
      'Stored in the room. It holds no signal and wakes nobody. To ask something, pass targetAlias "manager".';
    return { recipients: [], note };
  }
  if (target.role === "owner") {
    await tx.send<"run">(runId, { type: "question", alias: sender.alias, text });
    const reason =
      "The manager sees it when it is idle. If you cannot go on without an answer, end your turn with [TEAM_BLOCKER].";
    return { recipients: [queued(target, reason)] };
  }
  if (!active.some(({ alias }) => alias === target.alias))
    throw new RelayError(
      "NOT_FOUND",
      `${target.alias} has left the run. Still in it: manager, ${aliasesOf(active)}.`,
    );
  await leaveNote(tx, message, target);
  return { recipients: [queued(target, WITH_NEXT_PROMPT)] };
}

async function signal(tx: Transaction, id: string, reading: SignalReading): Promise<Sent["signal"]> {
  const taken = await tx.send<"worker">(id, { type: "signal", reading });
  if (reading.found === "refused") return { accepted: false, reason: reading.reason };
  return taken
    ? { accepted: true, reason: "It takes effect when your turn ends. The last signal of a turn counts." }
    : { accepted: false, reason: "The run has no turn of yours in progress, so the signal changes nothing." };
}

async function leaveNote(
  tx: Transaction,
  { runId, sender, text }: TeamMessage,
  target: Member,
): Promise<void> {
  const id = workerId(runId, target.alias);
  const waiting = (await readWorker(tx, id)).context.notes.length;
  await tx.send<"worker">(id, { type: "note", note: { from: sender.alias, text } });
  if ((await readWorker(tx, id)).context.notes.length > waiting) return;
  throw new RelayError(
    "LIMIT_EXCEEDED",
    `${target.alias} has ${waiting} notes waiting and takes no more. Put it in your hand-in instead.`,
  );
}

async function activeWorkers(tx: Transaction, runId: string): Promise<{ alias: string }[]> {
  return (await readRun(tx, runId)).context.members.filter(({ retired }) => !retired);
}

function queued({ sessionID, alias }: Member, reason: string): Recipient {
  return { sessionID, alias, status: "queued", reason };
}
