import type { Reaction, Transaction } from "../engine/transaction.ts";
import type { Entry } from "../engine/writes.ts";
import { addMember, openRoom } from "./members.ts";

/** Opens a run's group room and returns its code. */
export function openTeamRoom(
  tx: Transaction,
  { runId, managerSessionID }: { runId: string; managerSessionID: string },
): Promise<string> {
  return openRoom(tx, { kind: "group", runId }, { sessionID: managerSessionID, alias: "manager" });
}

export const addWorkersToRoom: Reaction = (tx, entry) =>
  entry.type === "worker.joined" ? addWorker(tx, entry) : undefined;

/** A worker that gets a new session keeps its slot and its threads. */
async function addWorker(tx: Transaction, { stream: runId, data }: Entry): Promise<void> {
  const { db } = tx;
  const alias = String(data.alias);
  const sessionID = String(data.sessionID);
  const { code: roomCode } = await db.room.findUniqueOrThrow({ where: { runId } });
  const earlier = await db.member.findFirst({ where: { roomCode, alias } });
  if (!earlier) return addMember(tx, { roomCode, kind: "group" }, { sessionID, alias, role: "member" });

  await db.member.updateMany({ where: { roomCode, alias }, data: { sessionID } });
  await db.participant.updateMany({ where: { sessionID: earlier.sessionID }, data: { sessionID } });
  await tx.note(roomCode, "member.replaced", { sessionID, alias, earlierSessionID: earlier.sessionID });
}
