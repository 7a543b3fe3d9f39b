import { RelayError } from "../../contract/errors.ts";
import type { Member, Room, RoomRole } from "../../contract/rooms.ts";
import { aliasesOf } from "./directory.ts";

/** Every member may read and leave. These are the roles that may do more. */
const rights = {
  "send messages": ["owner", "member"],
  "open a direct thread": ["owner", "member"],
  "open a group thread": ["owner"],
  "set roles": ["owner"],
} satisfies Record<string, RoomRole[]>;

export function demandRight(room: Room, member: Member, deed: keyof typeof rights): void {
  const { roomCode, runId, state, members } = room;
  if (state === "closed") {
    throw new RelayError(
      "CONFLICT",
      `Room ${roomCode} is closed, because ${runId} is over. Its threads can still be read.`,
    );
  }
  if (rights[deed].some((role) => role === member.role)) return;
  const owners = aliasesOf(members.filter(({ role }) => role === "owner"));
  throw new RelayError(
    "FORBIDDEN",
    `Your role in room ${roomCode} is ${member.role}, which may not ${deed}. An owner (${owners}) can change that.`,
  );
}

export function refuseInTeamRoom({ roomCode, runId }: Room): void {
  if (!runId) return;
  throw new RelayError(
    "FORBIDDEN",
    `Room ${roomCode} belongs to the team of ${runId}, and only the run changes its members. To talk with other sessions, use relay_room_create.`,
  );
}
