import type { Reaction, Unit } from "../engine/unit.ts";
import type { Entry } from "../engine/writes.ts";
import { openRoom, seat } from "./seats.ts";

/** Opens a run's group room and returns its code. */
export function openTeamRoom(
  unit: Unit,
  { runId, managerSessionID }: { runId: string; managerSessionID: string },
): Promise<string> {
  return openRoom(unit, { kind: "group", runId }, { sessionID: managerSessionID, alias: "manager" });
}

export const seatWorkers: Reaction = (unit, entry) =>
  entry.type === "worker.joined" ? seatWorker(unit, entry) : undefined;

/** A worker that gets a new session keeps its seat and its threads. */
async function seatWorker(unit: Unit, { stream: runId, data }: Entry): Promise<void> {
  const { db } = unit;
  const alias = String(data.alias);
  const sessionID = String(data.sessionID);
  const { code: roomCode } = await db.room.findUniqueOrThrow({ where: { runId } });
  const earlier = await db.member.findFirst({ where: { roomCode, alias } });
  if (!earlier) return seat(unit, { roomCode, kind: "group" }, { sessionID, alias, role: "member" });

  await db.member.updateMany({ where: { roomCode, alias }, data: { sessionID } });
  await db.participant.updateMany({ where: { sessionID: earlier.sessionID }, data: { sessionID } });
  await unit.note(roomCode, "member.replaced", { sessionID, alias, earlierSessionID: earlier.sessionID });
}
