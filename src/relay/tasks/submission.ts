import { randomUUID } from "node:crypto";
import { RelayError } from "../../contract/errors.ts";
import { limits } from "../../contract/limits.ts";
import { newRunId } from "../../contract/runs.ts";
import type { Launch, TaskMessage } from "../../machines/task/task.ts";
import type { Transaction } from "../engine/transaction.ts";
import { readInbox } from "../hosts/inboxes.ts";
import type { Services } from "../services.ts";
import { readTask } from "./actors.ts";
import { type Address, findDestination } from "./destination.ts";

export interface Submission extends Address {
  message: TaskMessage;
  launch?: Launch;
  replayOf?: string;
}

/** The task that a message has started already, if the caller has sent it before. */
export async function findDuplicateTask(
  tx: Transaction,
  caller: string,
  messageId: string,
): Promise<string | undefined> {
  const where = { caller_messageId: { caller, messageId } };
  return (await tx.db.task.findUnique({ where, select: { id: true } }))?.id;
}

/** Creates the task, and returns its id. */
export async function submit(
  tx: Transaction,
  { hosts, log }: Services,
  submission: Submission,
): Promise<string> {
  const { caller, skill, message, launch, replayOf = null } = submission;
  const { messageId } = message;
  const { project, hostId, sessionID, ownsSession, sharesOpening } = await findDestination(
    tx,
    hosts,
    submission,
  );
  if (sessionID !== null) await refuseIfInboxIsFull(tx, sessionID);

  const id = `task-${orderedUuid(tx.now)}`;
  const contextId = submission.contextId ?? orderedUuid(tx.now);
  const runId = skill === "team" ? newRunId() : null;
  const hostAway = !hosts.isConnected(hostId);
  const known = { id, caller, contextId, sessionID, runId };
  await tx.create(
    "task",
    id,
    { ...known, skill, message, launch, sharesOpening, replayOf, hostAway },
    project,
  );

  const { state: status, at: statusAt } = (await readTask(tx, id)).context.status;
  await tx.insert("task", { ...known, messageId, project, ownsSession, status, statusAt });
  // Routes the effect that opens the session or launches the run, and lets the next host adopt it.
  if (sessionID === null)
    await tx.insert("claim", { subject: id, kind: "run", project, hostId, runId: id, updatedAt: tx.now });
  if (hostAway)
    tx.afterCommit(
      () => void hosts.reassign().catch((err: unknown) => log.error({ err }, "A task found no host")),
    );
  return id;
}

/** Version 7. Ids that sort by time share their pages in each index, so a commit of many tasks writes few. */
function orderedUuid(now: number): string {
  const time = Math.floor(now).toString(16).padStart(12, "0");
  return `${time.slice(0, 8)}-${time.slice(8)}-7${randomUUID().slice(15)}`;
}

async function refuseIfInboxIsFull(tx: Transaction, sessionID: string): Promise<void> {
  const waiting = (await readInbox(tx, sessionID))?.context.queue.length ?? 0;
  if (waiting < limits.undeliveredMessages) return;
  throw new RelayError(
    "LIMIT_EXCEEDED",
    `${waiting} messages already wait for that session. Send this one later.`,
  );
}
