import { RelayError, unlessNotFound } from "../errors.ts";
import { oneLine } from "../text.ts";
import type { Call, Output } from "./index.ts";
import type { Caller } from "./operation.ts";

export type Found =
  | { kind: "session"; status: Output<"session_status"> }
  | { kind: "room"; status: Output<"room_status"> }
  | { kind: "run"; status: Output<"team_status"> }
  | { kind: "task"; status: Output<"task_status"> };

/** The status of whatever an id names: a session, a room, a run or an A2A task. */
export async function lookUp(call: Call, id: string, caller: Caller): Promise<Found> {
  if (id.startsWith("ses_"))
    return { kind: "session", status: await call("session_status", { sessionID: id }, caller) };
  if (/^\d{6}$/.test(id))
    return { kind: "room", status: await call("room_status", { roomCode: id }, caller) };
  if (id.startsWith("run-")) return { kind: "run", status: await call("team_status", { runId: id }, caller) };

  // A run may be named without its "run-".
  const run = await call("team_status", { runId: id }, caller).catch(unlessNotFound);
  if (run) return { kind: "run", status: run };
  const task = await call("task_status", { taskId: id }, caller).catch(unlessNotFound);
  if (task) return { kind: "task", status: task };
  throw new RelayError(
    "NOT_FOUND",
    `There is no run or A2A task ${oneLine(id, 60)}. An id may also be a session's (ses_…) or a room's code.`,
  );
}
