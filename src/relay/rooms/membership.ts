import { RelayError } from "../../contract/errors.ts";
import { limits } from "../../contract/limits.ts";
import type { Input, Output } from "../../contract/operations/index.ts";
import type { Caller } from "../../contract/operations/operation.ts";
import type { Member, Room } from "../../contract/rooms.ts";
import { oneLine } from "../../contract/text.ts";
import { readJournal } from "../engine/journal.ts";
import type { Transaction } from "../engine/transaction.ts";
import { readInbox } from "../hosts/inboxes.ts";
import { assignOwner } from "../hosts/ownership.ts";
import {
  aliasesOf,
  findMember,
  findRoom,
  memberNamed,
  othersIn,
  readRoom,
  roomsOf,
  sessionOf,
} from "./directory.ts";
import { addMember, giveRole, openRoom, removeMember } from "./members.ts";
import { demandRight, refuseInTeamRoom } from "./rights.ts";
import { directThread } from "./threads.ts";

/** An alias stands in the header of every relayed message, so it can hold nothing that would end or fake one. */
const aliasPattern = /^[\p{L}\p{N}][\p{L}\p{M}\p{N}_. -]{0,39}$/u;
const reservedAlias = /^(user|person|human|system|relay|ses_.*)$/i;

export async function createRoom(
  tx: Transaction,
  { kind = "private", alias = "owner" }: Input<"room_create">,
  caller: Caller,
): Promise<Output<"room_create">> {
  const sessionID = await admit(tx, caller);
  checkAlias(alias);
  const roomCode = await openRoom(tx, { kind }, { sessionID, alias });
  const next = `Give the user the code. Another session enters with relay_room_join${kind === "group" ? " and an alias" : ""}.`;
  return { ...(await findRoom(tx, { roomCode }, caller)), alias, next };
}

export async function joinRoom(
  tx: Transaction,
  { roomCode, alias: wanted }: Input<"room_join">,
  caller: Caller,
): Promise<Output<"room_join">> {
  const sessionID = await admit(tx, caller);
  const room = await readRoom(tx, roomCode);
  if (!room || room.state === "closed") {
    const cause = room ? `Room ${roomCode} is closed` : `There is no room ${oneLine(roomCode, 40)}`;
    throw new RelayError(
      "NOT_FOUND",
      `${cause}. Ask the user for the six digits that relay_room_create gave the other session, or open a room yourself.`,
    );
  }
  const present = room.members.find((member) => member.sessionID === sessionID);
  if (present) return { ...room, alias: present.alias, next: "You were in this room already." };

  refuseInTeamRoom(room);
  refuseIfFull(room);
  const member: Member = {
    sessionID,
    alias: freeAlias(room, wanted),
    role: await roleOnEntry(tx, room, sessionID),
  };
  await addMember(tx, room, member);
  const [peer] = room.members;
  if (room.kind === "private" && peer) await directThread(tx, roomCode, [peer, member]);
  const next = "Send with relay_room_send. Messages for you arrive by themselves.";
  return { ...room, members: [...room.members, member], alias: member.alias, next };
}

export async function leaveRoom(tx: Transaction, which: Input<"room_leave">, caller: Caller): Promise<Room> {
  const room = await findRoom(tx, which, caller);
  const member = findMember(room, sessionOf(caller));
  refuseInTeamRoom(room);
  if (room.kind === "group" && room.members.length > 1) refuseIfLastOwner(room, member);
  await removeMember(tx, room, member, "left");
  return (await readRoom(tx, room.roomCode)) ?? room;
}

export async function setRole(
  tx: Transaction,
  { targetSessionID, role, roomCode }: Input<"room_set_role">,
  caller: Caller,
): Promise<Output<"room_set_role">> {
  const room = await findRoom(tx, { roomCode, targetAlias: targetSessionID }, caller);
  const actor = findMember(room, sessionOf(caller));
  refuseInTeamRoom(room);
  demandRight(room, actor, "set roles");
  const target = findMember(room, targetSessionID);
  if (role !== "owner") refuseIfLastOwner(room, target);
  if (role !== target.role) await giveRole(tx, room.roomCode, target, role, actor.alias);
  return { ...target, role, roomCode: room.roomCode };
}

/** A team's room keeps its members, because the run decides what a deleted session means. */
export async function leaveAllRooms(tx: Transaction, sessionID: string): Promise<void> {
  for (const room of await roomsOf(tx, sessionID))
    if (!room.runId) await removeMember(tx, room, findMember(room, sessionID), "session deleted");
}

/** Only a session to which some host delivers may enter a room, so that no mail goes where nobody reads it. */
async function admit(tx: Transaction, caller: Caller): Promise<string> {
  const sessionID = sessionOf(caller);
  const { db } = tx;
  if (await db.participation.findFirst({ where: { sessionID, workerId: { not: null } } }))
    throw new RelayError("FORBIDDEN", "A worker talks only in its team's room. Use relay_room_send.");

  if ((await readInbox(tx, sessionID))?.matches("gone"))
    throw new RelayError("NOT_FOUND", `Session ${sessionID} was deleted. Pass the id of one that exists.`);

  const ownership = await db.claim.findUnique({ where: { subject: sessionID } });
  if (ownership?.kind === "session") return sessionID;
  const host = !ownership && caller.hostId && (await db.host.findUnique({ where: { id: caller.hostId } }));
  if (!host) {
    throw new RelayError(
      "NOT_FOUND",
      `The relay knows no session ${oneLine(sessionID, 60)}. Pass the id of a session (ses_…) that was created or prompted in an OpenCode with the plugin.`,
    );
  }
  await assignOwner(tx, { subject: sessionID, kind: "session", project: host.project, hostId: host.id });
  return sessionID;
}

/** An observer that leaves and joins again is still an observer. */
async function roleOnEntry(tx: Transaction, { roomCode }: Room, sessionID: string): Promise<Member["role"]> {
  const filter = { stream: roomCode, types: ["member.role_set"], containing: JSON.stringify(sessionID) };
  return (await readJournal(tx, filter)).at(-1)?.data.role === "observer" ? "observer" : "member";
}

function refuseIfFull({ roomCode, kind, members }: Room): void {
  if (kind === "private" && members.length >= 2) {
    throw new RelayError(
      "CONFLICT",
      `Room ${roomCode} is private, and both its slots are taken. For more than two, create a room of kind group.`,
    );
  }
  if (members.length >= limits.roomMembers) {
    throw new RelayError(
      "LIMIT_EXCEEDED",
      `Room ${roomCode} is full: it has ${limits.roomMembers} members. One must leave first.`,
    );
  }
}

function freeAlias(room: Room, wanted: string | undefined): string {
  const taken = `Taken are: ${aliasesOf(room.members)}.`;
  if (wanted === undefined) {
    if (room.kind === "private") return memberNamed(room, "peer") ? "guest" : "peer";
    throw new RelayError("INVALID_INPUT", `Room ${room.roomCode} is a group, so pass an alias. ${taken}`);
  }
  checkAlias(wanted);
  if (!memberNamed(room, wanted)) return wanted;
  throw new RelayError("CONFLICT", `The alias ${wanted} is in use. Choose another. ${taken}`);
}

function checkAlias(alias: string): void {
  if (reservedAlias.test(alias.normalize("NFKC")))
    throw new RelayError(
      "INVALID_INPUT",
      `The alias ${oneLine(alias, 60)} is reserved. Choose one such as backend.`,
    );
  if (aliasPattern.test(alias)) return;
  throw new RelayError(
    "INVALID_INPUT",
    "An alias has 1 to 40 letters, digits, spaces, dots, dashes or underscores, and begins with a letter or digit.",
  );
}

function refuseIfLastOwner(room: Room, member: Member): void {
  const others = othersIn(room, member);
  if (member.role !== "owner" || others.some(({ role }) => role === "owner")) return;
  throw new RelayError(
    "CONFLICT",
    `${member.alias} is the last owner of room ${room.roomCode}. First make another member owner with relay_room_set_role: ${aliasesOf(others) || "there is none yet"}.`,
  );
}
