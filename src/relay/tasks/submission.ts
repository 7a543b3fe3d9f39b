import { randomUUID } from "node:crypto";
import { RelayError } from "../../contract/errors.ts";
import { limits } from "../../contract/limits.ts";
import { newRunId } from "../../contract/runs.ts";
import type { TaskInput, TaskMessage } from "../../machines/task/task.ts";
import type { Unit } from "../engine/unit.ts";
import type { Services } from "../services.ts";
import { readInbox } from "../sessions/inboxes.ts";
import { readTask } from "./actors.ts";
import { type Address, findDestination } from "./destination.ts";

export interface Submission extends Address {
  message: TaskMessage;
  replayOf?: string;
}

/** Creates the task, or nothing. Returns its id, which is the earlier task's if the caller has sent this message before. */
export async function submit(unit: Unit, { hosts, log }: Services, submission: Submission): Promise<string> {
  const { caller, skill, message, replayOf = null } = submission;
  const { messageId } = message;
  const twin = await unit.db.task.findUnique({
    where: { caller_messageId: { caller, messageId } },
    select: { id: true },
  });
  if (twin) return twin.id;

  const { project, hostId, sessionID, ownsSession, sharesOpening } = await findDestination(
    unit,
    hosts,
    submission,
  );
  if (sessionID !== null) await refuseIfSwamped(unit, sessionID);

  const id = `task-${orderedUuid(unit.now)}`;
  const contextId = submission.contextId ?? orderedUuid(unit.now);
  const runId = skill === "team" ? newRunId() : null;
  const hostAway = !hosts.isConnected(hostId);
  const known = { id, caller, contextId, sessionID, runId };
  const input = { ...known, skill, message, sharesOpening, replayOf, hostAway } satisfies Omit<
    TaskInput,
    "at"
  >;
  await unit.create("task", id, input, project);

  const { state: status, at: statusAt } = (await readTask(unit, id)).context.status;
  await unit.db.task.createMany({ data: { ...known, messageId, project, ownsSession, status, statusAt } });
  // Routes the effect that opens the session or launches the run, and lets the next host adopt it.
  if (sessionID === null)
    await unit.db.claim.createMany({
      data: { subject: id, kind: "run", project, hostId, runId: id, updatedAt: unit.now },
    });
  if (hostAway)
    unit.afterCommit(
      () => void hosts.rehome().catch((err: unknown) => log.error({ err }, "A task found no host")),
    );
  return id;
}

/** Version 7. Ids that sort by time share their pages in each index, so a commit of many tasks writes few. */
function orderedUuid(now: number): string {
  const time = Math.floor(now).toString(16).padStart(12, "0");
  return `${time.slice(0, 8)}-${time.slice(8)}-7${randomUUID().slice(15)}`;
}

async function refuseIfSwamped(unit: Unit, sessionID: string): Promise<void> {
  const waiting = (await readInbox(unit, sessionID))?.context.queue.length ?? 0;
  if (waiting < limits.undeliveredMessages) return;
  throw new RelayError(
    "LIMIT_EXCEEDED",
    `${waiting} messages already wait for that session. Send this one later.`,
  );
}
