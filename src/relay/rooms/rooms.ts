import type { roomOperations } from "../../contract/operations/rooms.ts";
import type { Sent } from "../../contract/rooms.ts";
import { transactOnce } from "../engine/receipts.ts";
import type { SessionListener } from "../hosts/host-events.ts";
import type { Handlers, Services } from "../services.ts";
import { followMail, resumeRooms } from "./deliveries.ts";
import { findRoom, type Source } from "./directory.ts";
import { readMail } from "./mailbox.ts";
import { createRoom, joinRoom, leaveAllRooms, leaveRoom, setRole } from "./membership.ts";
import { exportTranscript, listMessages, listRooms, listThreads, markRead, showRoom } from "./reading.ts";
import { followReloads } from "./reloading.ts";
import { type Stored, sendToRoom, sendToThread } from "./sending.ts";
import { addWorkersToRoom } from "./team-room.ts";
import { createThread } from "./threads.ts";
import { track } from "./tracking.ts";

export function createRooms(services: Services): {
  handlers: Handlers<typeof roomOperations>;
  onSession: SessionListener;
} {
  const { engine, hosts } = services;
  const committed: Source = { db: engine.store.db, actor: (id) => engine.actor(id) };
  engine.react(addWorkersToRoom);
  engine.react(followMail);
  hosts.onReassign((tx) => followReloads(tx, hosts));

  async function report(storing: Promise<Stored>): Promise<Sent> {
    const { queued, ...sent } = await storing;
    // The recipients' hosts get their effects first. The sender is waiting for them anyway.
    await hosts.dispatcher.idle();
    const tracked = await Promise.all(queued.map((mail) => track(services, mail)));
    return { ...sent, recipients: [...sent.recipients, ...tracked] };
  }

  return {
    handlers: {
      room_create: (input, caller) => transactOnce(engine, caller, (tx) => createRoom(tx, input, caller)),
      room_join: (input, caller) => transactOnce(engine, caller, (tx) => joinRoom(tx, input, caller)),
      room_leave: (input, caller) => transactOnce(engine, caller, (tx) => leaveRoom(tx, input, caller)),
      room_set_role: (input, caller) => transactOnce(engine, caller, (tx) => setRole(tx, input, caller)),
      room_status: (input, caller) => findRoom(committed, input, caller),
      async room_members(input, caller) {
        const { roomCode, members } = await findRoom(committed, input, caller);
        return { roomCode, members };
      },
      room_list: (input) => listRooms(committed, input),
      room_transcript: (input, caller) => showRoom(committed, input, caller),

      async thread_create(input, caller) {
        const made = await transactOnce(engine, caller, (tx) => createThread(tx, input, caller));
        return { ...made.thread, participants: made.participants };
      },
      thread_list: (input, caller) => listThreads(committed, input, caller),
      transcript_export: (input, caller) => exportTranscript(committed, input, caller),

      room_send: (input, caller) =>
        report(transactOnce(engine, caller, (tx) => sendToRoom(tx, input, caller))),
      message_send: (input, caller) =>
        report(transactOnce(engine, caller, (tx) => sendToThread(tx, input, caller))),
      message_list: (input, caller) => listMessages(committed, input, caller),
      message_mark_read: (input, caller) => engine.transact((tx) => markRead(tx, input, caller)),
      mail_read: (input) => readMail(committed.db, input),
    },

    async onSession(tx, { type, sessionID }) {
      if (type === "person.typed") await resumeRooms(tx, sessionID);
      if (type === "session.deleted") await leaveAllRooms(tx, sessionID);
    },
  };
}
