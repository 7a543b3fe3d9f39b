import { RelayError } from "../../contract/errors.ts";
import type { Caller } from "../../contract/operations/operation.ts";
import { Member, Room } from "../../contract/rooms.ts";
import { listed, oneLine } from "../../contract/text.ts";
import { type Reader, unlessDamaged } from "../engine/snapshots.ts";
import type { Db } from "../store/store.ts";

// Finding the room and the member that a call means.

/** How many turns a room's messages may start with no word from a user. */
export const MAX_STREAK = 20;

/** A transaction, or what is committed. */
export interface Source extends Reader {
  readonly db: Db;
}

export async function readRoom(source: Source, roomCode: string): Promise<Room | undefined> {
  const row = await source.db.room.findUnique({ where: { code: roomCode } });
  if (!row) return undefined;
  const rows = await source.db.member.findMany({ where: { roomCode }, orderBy: { seat: "asc" } });
  const isClosed = row.runId ? !(await isGoing(source, row.runId)) : rows.length === 0;
  return {
    roomCode,
    kind: Room.shape.kind.parse(row.kind),
    state: isClosed ? "closed" : row.streak >= MAX_STREAK ? "paused" : "open",
    runId: row.runId ?? undefined,
    members: rows.map((member) => Member.parse(member)),
    createdAt: new Date(row.createdAt).toISOString(),
  };
}

export async function isGoing(reader: Reader, runId: string): Promise<boolean> {
  return (await reader.actor(runId).catch(unlessDamaged))?.snapshot.context.end === null;
}

export async function roomsOf(source: Source, sessionID: string | undefined): Promise<Room[]> {
  const rooms: Room[] = [];
  for (const { roomCode } of sessionID ? await source.db.member.findMany({ where: { sessionID } }) : []) {
    const room = await readRoom(source, roomCode);
    if (room) rooms.push(room);
  }
  return rooms;
}

/** The room that is named, or else the only open one that fits. A model reaches only rooms that it is in. */
export async function findRoom(
  source: Source,
  { roomCode, targetAlias }: { roomCode?: string; targetAlias?: string },
  caller: Caller,
): Promise<Room> {
  const named = roomCode === undefined ? undefined : await readRoom(source, roomCode);
  if (named && (caller.as === "person" || named.members.some((each) => each.sessionID === caller.sessionID)))
    return named;

  const own = await roomsOf(source, caller.sessionID);
  if (roomCode !== undefined) {
    const cause = caller.as === "person" ? "There is no room" : "You are in no room";
    throw new RelayError("NOT_FOUND", `${cause} ${oneLine(roomCode, 40)}. ${describeRooms(own)}`);
  }
  const open = own.filter(({ state }) => state !== "closed");
  const withTarget = open.filter((room) => targetAlias !== undefined && memberNamed(room, targetAlias));
  const [room, ...others] = withTarget.length > 0 ? withTarget : open;
  if (!room) throw new RelayError("NOT_FOUND", `You are in no open room. ${describeRooms(own)}`);
  if (others.length > 0)
    throw new RelayError("AMBIGUOUS", `Several rooms fit, so pass roomCode. ${describeRooms(open)}`);
  return room;
}

function describeRooms(rooms: Room[]): string {
  if (rooms.length === 0) return "Open one with relay_room_create, or enter one with relay_room_join.";
  const openFirst = rooms.toSorted((a, b) => Number(a.state === "closed") - Number(b.state === "closed"));
  const names = openFirst.map(
    ({ roomCode, runId, kind, state }) =>
      `${roomCode} (${runId ?? kind}${state === "closed" ? ", closed" : ""})`,
  );
  return `Your rooms are: ${listed(names)}.`;
}

export function memberNamed({ members }: Room, name: string): Member | undefined {
  const fold = (alias: string): string => alias.normalize("NFKC").toUpperCase().toLowerCase();
  const wanted = fold(name.replace(/^@/, ""));
  return (
    members.find(({ sessionID }) => sessionID === name) ?? members.find(({ alias }) => fold(alias) === wanted)
  );
}

/** By session id, or by alias in any letter case. */
export function findMember(room: Room, name: string): Member {
  const member = memberNamed(room, name);
  if (member) return member;
  throw new RelayError(
    "NOT_FOUND",
    `Room ${room.roomCode} has no member ${oneLine(name, 60)}. Its members are: ${aliasesOf(room.members)}.`,
  );
}

export function othersIn({ members }: Room, { sessionID }: Member): Member[] {
  return members.filter((member) => member.sessionID !== sessionID);
}

export function aliasesOf(members: readonly { alias: string }[]): string {
  return listed(
    members.map(({ alias }) => alias),
    64,
  );
}

export function sessionOf({ sessionID }: Caller): string {
  if (sessionID) return sessionID;
  throw new RelayError("INVALID_INPUT", "Only a session can do this, and the call names none.");
}
