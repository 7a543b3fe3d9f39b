import { randomInt } from "node:crypto";
import type { Member, Room, RoomRole } from "../../contract/rooms.ts";
import type { Transaction } from "../engine/transaction.ts";
import { othersIn } from "./directory.ts";
import { mainThreadId, openThread } from "./threads.ts";
import { giveUpMail } from "./undelivered.ts";

// The changes to a room's members, each with its audit entry. Who may make them is decided elsewhere.

/** Returns the new room's code. */
export async function openRoom(
  tx: Transaction,
  { kind, runId }: Pick<Room, "kind" | "runId">,
  owner: Omit<Member, "role">,
): Promise<string> {
  let roomCode: string;
  do roomCode = String(randomInt(100_000, 1_000_000));
  while (await tx.db.room.findUnique({ where: { code: roomCode } }));

  await tx.insert("room", { code: roomCode, kind, runId, createdAt: tx.now });
  await tx.note(roomCode, "room.created", { kind, runId, by: owner.sessionID });
  if (kind === "group")
    await openThread(tx, { threadId: mainThreadId(roomCode), roomCode, kind, title: "main" }, []);
  await addMember(tx, { roomCode, kind }, { ...owner, role: "owner" });
  return roomCode;
}

export async function addMember(
  tx: Transaction,
  { roomCode, kind }: Pick<Room, "roomCode" | "kind">,
  member: Member,
): Promise<void> {
  const { db } = tx;
  const { sessionID, alias } = member;
  const { _max } = await db.member.aggregate({ where: { roomCode }, _max: { seat: true } });
  await tx.insert("member", { ...member, roomCode, seat: (_max.seat ?? 0) + 1 });
  const { count: earlierThreads } = await db.participant.updateMany({
    where: { sessionID, threadId: { startsWith: roomCode } },
    data: { alias },
  });
  if (kind === "group" && earlierThreads === 0)
    await tx.insert("participant", { threadId: mainThreadId(roomCode), sessionID, alias });
  await tx.note(roomCode, "member.joined", member);
}

/** When the last owner goes, the longest-standing member inherits the room, or else an observer does. */
export async function removeMember(
  tx: Transaction,
  room: Room,
  member: Member,
  reason: string,
): Promise<void> {
  const { roomCode } = room;
  const { sessionID, alias } = member;
  await tx.db.member.deleteMany({ where: { roomCode, sessionID } });
  await tx.note(roomCode, "member.left", { sessionID, alias, reason });
  await giveUpMail(tx, { sessionID, roomCode, position: null }, "It left while the room was paused.");

  const rest = othersIn(room, member);
  const successor = rest.find(({ role }) => role === "member") ?? rest[0];
  if (!successor) await tx.note(roomCode, "room.closed", {});
  else if (!rest.some(({ role }) => role === "owner"))
    await giveRole(tx, roomCode, successor, "owner", "relay");
}

export async function giveRole(
  tx: Transaction,
  roomCode: string,
  { sessionID, alias }: Member,
  role: RoomRole,
  by: string,
): Promise<void> {
  await tx.db.member.updateMany({ where: { roomCode, sessionID }, data: { role } });
  await tx.note(roomCode, "member.role_set", { sessionID, alias, role, by });
}
