import { z } from "zod";

export const roomKinds = ["private", "group"] as const;
export const roomRoles = ["owner", "member", "observer"] as const;
export const threadKinds = ["direct", "group"] as const;

export type RoomRole = (typeof roomRoles)[number];

export const Member = z.object({ sessionID: z.string(), alias: z.string(), role: z.enum(roomRoles) });
export type Member = z.infer<typeof Member>;

export const Room = z.object({
  roomCode: z.string(),
  kind: z.enum(roomKinds),
  /** `paused` waits for a user. `closed` has no members left, or its run is over. */
  state: z.enum(["open", "paused", "closed"]),
  runId: z.string().optional(),
  members: z.array(Member),
  createdAt: z.string(),
});
export type Room = z.infer<typeof Room>;

export const Thread = z.object({
  threadId: z.string(),
  roomCode: z.string(),
  kind: z.enum(threadKinds),
  title: z.string().optional(),
  latestSeq: z.number(),
});
export type Thread = z.infer<typeof Thread>;

export const Participant = Member.omit({ role: true });
export type Participant = z.infer<typeof Participant>;

export const Message = z.object({
  seq: z.number(),
  senderSessionID: z.string(),
  senderAlias: z.string(),
  messageType: z.string(),
  text: z.string(),
  createdAt: z.string(),
});
export type Message = z.infer<typeof Message>;

/** `delivered`: the recipient's turn has started with the message. `queued`: one will. `undelivered`: none will. */
export const Recipient = Participant.extend({
  status: z.enum(["queued", "delivered", "undelivered"]),
  reason: z.string(),
});
export type Recipient = z.infer<typeof Recipient>;

export const Sent = z.object({
  roomCode: z.string(),
  threadId: z.string(),
  seq: z.number(),
  recipients: z.array(Recipient),
  /** The verdict on a worker's signal. */
  signal: z.object({ accepted: z.boolean(), reason: z.string() }).optional(),
  note: z.string().optional(),
});
export type Sent = z.infer<typeof Sent>;

export const Transcript = z.object({
  thread: Thread,
  participants: z.array(Participant),
  /** One of these two, by the format that was asked for. */
  messages: z.array(Message).optional(),
  markdown: z.string().optional(),
  /** Set when the thread is too long for one export. Pass it as `afterSeq` for the next part. */
  continuesAfterSeq: z.number().optional(),
});
export type Transcript = z.infer<typeof Transcript>;
