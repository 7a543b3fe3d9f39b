import { z } from "zod";
import {
  Member,
  Message,
  Participant,
  Room,
  roomKinds,
  roomRoles,
  Sent,
  Thread,
  Transcript,
  threadKinds,
} from "../rooms.ts";
import { choice, count, flag, list, name, text } from "./arguments.ts";
import type { Operation } from "./operation.ts";

const whichRoom = z.strictObject({ roomCode: name.optional() });
const Entered = Room.extend({ alias: z.string(), next: z.string() });

export const roomOperations = {
  room_create: {
    summary: "Open a room to talk with other sessions.",
    callers: ["model"],
    input: z.strictObject({ kind: choice(roomKinds).optional(), alias: name.optional() }),
    output: Entered,
  },
  room_join: {
    summary: "Join a room. A group needs an alias.",
    callers: ["model"],
    input: z.strictObject({ roomCode: name, alias: name.optional() }),
    output: Entered,
  },
  room_send: {
    summary: "Message your room or one member.",
    callers: ["model"],
    input: z.strictObject({ message: text, targetAlias: name.optional(), ...whichRoom.shape }),
    output: Sent,
  },
  room_status: {
    summary: "Show a room and whether it is open, paused or closed.",
    callers: ["model", "person"],
    input: whichRoom,
    output: Room,
  },
  room_members: {
    summary: "List a room's members.",
    callers: ["model", "person"],
    input: whichRoom,
    output: Room.pick({ roomCode: true, members: true }),
  },
  room_leave: {
    summary: "Leave a room.",
    callers: ["model"],
    input: whichRoom,
    output: Room,
  },
  room_set_role: {
    summary: "As owner, set the role of a member, named by session id or alias.",
    callers: ["model"],
    input: z.strictObject({ targetSessionID: name, role: choice(roomRoles), ...whichRoom.shape }),
    output: Member.extend({ roomCode: z.string() }),
  },
  thread_create: {
    summary: "Open a thread with members, named by session id or alias. Only an owner opens a group thread.",
    callers: ["model"],
    input: z.strictObject({
      kind: choice(threadKinds),
      participantSessionIDs: list,
      title: name.optional(),
      ...whichRoom.shape,
    }),
    output: Thread.extend({ participants: z.array(Participant) }),
  },
  thread_list: {
    summary: "List your threads, or all of a room's.",
    callers: ["model", "person"],
    input: z.strictObject({ scope: choice(["session", "room"]).optional(), ...whichRoom.shape }),
    output: z.object({
      threads: z.array(Thread.extend({ participants: z.array(z.string()), unread: z.number() })),
    }),
  },
  message_list: {
    summary: "Read a thread. New messages come by themselves: never poll.",
    callers: ["model", "person"],
    input: z.strictObject({ threadId: name, afterSeq: count.optional(), limit: count.optional() }),
    output: z.object({
      threadId: z.string(),
      messages: z.array(Message),
      latestSeq: z.number(),
      hasMore: z.boolean(),
    }),
  },
  message_send: {
    summary: "Send a message to a thread.",
    callers: ["model"],
    input: z.strictObject({ threadId: name, message: text, messageType: name.optional() }),
    output: Sent,
  },
  message_mark_read: {
    summary: "Mark a thread as read up to seq.",
    callers: ["model"],
    input: z.strictObject({ threadId: name, seq: count }),
    output: z.object({ threadId: z.string(), readSeq: z.number(), unread: z.number() }),
  },
  transcript_export: {
    summary: "Export a whole thread.",
    callers: ["model", "person"],
    input: z.strictObject({
      threadId: name,
      format: choice(["json", "markdown"]).optional(),
      afterSeq: count.optional(),
    }),
    output: Transcript,
  },
  room_list: {
    summary: "List rooms, newest first. teams: false leaves out the rooms of runs.",
    callers: ["person"],
    input: z.strictObject({ limit: count.default(50), offset: count.default(0), teams: flag.optional() }),
    output: z.object({ rooms: z.array(Room.extend({ messageCount: z.number() })), total: z.number() }),
  },
  room_transcript: {
    summary:
      "Show a room's threads with their latest messages. threadId and beforeSeq page back through one.",
    callers: ["person"],
    input: z.strictObject({
      roomCode: name,
      threadId: name.optional(),
      beforeSeq: count.optional(),
      limit: count.default(100),
    }),
    output: z.object({
      room: Room,
      threads: z.array(
        Thread.extend({
          participants: z.array(Participant),
          messages: z.array(Message),
          hasEarlier: z.boolean(),
        }),
      ),
    }),
  },
  mail_read: {
    summary: "Fetch the messages that a prompt names.",
    callers: ["host"],
    input: z.object({ sessionID: name, first: count, last: count }),
    output: z.object({
      messages: z.array(
        Message.extend({
          roomCode: z.string(),
          threadId: z.string(),
          threadKind: z.enum(threadKinds),
          /** The recipient has left the room since it was sent. */
          hasLeft: z.boolean(),
        }),
      ),
      /** How many wait behind these. */
      more: z.number(),
    }),
  },
} as const satisfies Record<string, Operation>;
