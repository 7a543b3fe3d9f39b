import { randomInt } from "node:crypto";
import type { Member, Room, RoomRole } from "../../contract/rooms.ts";
import type { Unit } from "../engine/unit.ts";
import { othersIn } from "./directory.ts";
import { mainThreadId, openThread } from "./threads.ts";
import { giveUpMail } from "./undelivered.ts";

// The changes to a room's members, each with its audit entry. Who may make them is decided elsewhere.

/** Returns the new room's code. */
export async function openRoom(
  unit: Unit,
  { kind, runId }: Pick<Room, "kind" | "runId">,
  owner: Omit<Member, "role">,
): Promise<string> {
  let roomCode: string;
  do roomCode = String(randomInt(100_000, 1_000_000));
  while (await unit.db.room.findUnique({ where: { code: roomCode } }));

  await unit.db.room.createMany({ data: { code: roomCode, kind, runId, createdAt: unit.now } });
  await unit.note(roomCode, "room.created", { kind, runId, by: owner.sessionID });
  if (kind === "group")
    await openThread(unit, { threadId: mainThreadId(roomCode), roomCode, kind, title: "main" }, []);
  await seat(unit, { roomCode, kind }, { ...owner, role: "owner" });
  return roomCode;
}

export async function seat(
  unit: Unit,
  { roomCode, kind }: Pick<Room, "roomCode" | "kind">,
  member: Member,
): Promise<void> {
  const { db } = unit;
  const { sessionID, alias } = member;
  const { _max } = await db.member.aggregate({ where: { roomCode }, _max: { seat: true } });
  await db.member.createMany({ data: { ...member, roomCode, seat: (_max.seat ?? 0) + 1 } });
  const { count: earlierThreads } = await db.participant.updateMany({
    where: { sessionID, threadId: { startsWith: roomCode } },
    data: { alias },
  });
  if (kind === "group" && earlierThreads === 0)
    await db.participant.createMany({ data: { threadId: mainThreadId(roomCode), sessionID, alias } });
  await unit.note(roomCode, "member.joined", member);
}

/** When the last owner goes, the longest-standing member inherits the room, or else an observer does. */
export async function unseat(unit: Unit, room: Room, member: Member, reason: string): Promise<void> {
  const { roomCode } = room;
  const { sessionID, alias } = member;
  await unit.db.member.deleteMany({ where: { roomCode, sessionID } });
  await unit.note(roomCode, "member.left", { sessionID, alias, reason });
  await giveUpMail(unit, { sessionID, roomCode, position: null }, "It left while the room was paused.");

  const rest = othersIn(room, member);
  const heir = rest.find(({ role }) => role === "member") ?? rest[0];
  if (!heir) await unit.note(roomCode, "room.closed", {});
  else if (!rest.some(({ role }) => role === "owner")) await giveRole(unit, roomCode, heir, "owner", "relay");
}

export async function giveRole(
  unit: Unit,
  roomCode: string,
  { sessionID, alias }: Member,
  role: RoomRole,
  by: string,
): Promise<void> {
  await unit.db.member.updateMany({ where: { roomCode, sessionID }, data: { role } });
  await unit.note(roomCode, "member.role_set", { sessionID, alias, role, by });
}
