import { z } from "zod";
import { Brief } from "../briefs.ts";
import { HostEvent } from "../host-events.ts";
import { ToolCallSummary } from "../live-work.ts";
import { name, text } from "./arguments.ts";
import type { Operation } from "./operation.ts";

export const Delivery = z.object({
  sessionID: z.string(),
  state: z.enum(["idle", "busy", "paused", "gone"]),
  pausedBecause: z.string().optional(),
  waiting: z.number(),
  /** Whether the OpenCode that owns the session is running. */
  open: z.boolean(),
});
export type Delivery = z.infer<typeof Delivery>;

/** A session's part in a run that is still going. */
export const Part = z.object({
  runId: z.string(),
  roomCode: z.string(),
  task: z.string(),
  alias: z.string(),
  /** The run has not had its turn. */
  queued: z.boolean().optional(),
  role: z.string(),
  brief: Brief.optional(),
});
export type Part = z.infer<typeof Part>;

export const sessionOperations = {
  host_report: {
    summary:
      "Take in a host's events. `first` numbers the first of them, so that a repeated report counts once.",
    callers: ["host"],
    input: z.object({ first: z.number(), facts: z.array(HostEvent) }),
    /** Of the turns whose usage was reported, those that must make no further request. */
    output: z.object({ halted: z.array(z.string()) }),
  },
  tool_calls_report: {
    summary: "Take in the latest tool calls of a worker's turn, to show them. They are not stored.",
    callers: ["host"],
    input: z.object({ workerId: name, calls: z.array(ToolCallSummary) }),
    output: z.object({}),
  },
  session_parts: {
    summary: "Tell a session's part in the runs that are going.",
    callers: ["host", "person"],
    input: z.object({ sessionID: name }),
    output: z.object({ parts: z.array(Part) }),
  },
  session_status: {
    summary: "Show whether messages are being delivered to a session.",
    callers: ["person"],
    input: z.strictObject({ sessionID: name }),
    output: Delivery,
  },
  session_list_paused: {
    summary: "List the sessions to which nothing is being delivered.",
    callers: ["person"],
    input: z.strictObject({}),
    output: z.object({ sessions: z.array(Delivery) }),
  },
  host_find: {
    summary: "Find an OpenCode that is open in a project and takes runs.",
    callers: ["person", "agent"],
    input: z.strictObject({
      project: z.string(),
      /** Also one in the background that has an open run, so that a whole queue needs only one. */
      orBackground: z.boolean().optional(),
    }),
    output: z.object({ hostId: z.string().optional() }),
  },
  session_pause: {
    summary: "Hold back all deliveries to a session.",
    callers: ["person"],
    input: z.strictObject({ sessionID: name, reason: text.optional() }),
    output: Delivery,
  },
  session_resume: {
    summary: "Deliver to a session again, beginning with what waited.",
    callers: ["person"],
    input: z.strictObject({ sessionID: name }),
    output: Delivery,
  },
} as const satisfies Record<string, Operation>;
