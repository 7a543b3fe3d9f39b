import { randomUUID } from "node:crypto";
import { RelayError } from "../../contract/errors.ts";
import type { taskOperations } from "../../contract/operations/tasks.ts";
import { isTerminal, TaskState, type TaskSummary } from "../../contract/tasks.ts";
import { listed, oneLine } from "../../contract/text.ts";
import { requestOf } from "../../machines/task/opening.ts";
import { runIdOf } from "../../machines/task/task.ts";
import { tokenHandlers } from "../auth/callers.ts";
import { transactOnce } from "../engine/receipts.ts";
import { unlessDamaged } from "../engine/snapshots.ts";
import type { SessionListener } from "../hosts/host-events.ts";
import type { Handlers, Services } from "../services.ts";
import { readTask } from "./actors.ts";
import { reassignSessions } from "./adoption.ts";
import { followTasks } from "./reactions.ts";
import { submit } from "./submission.ts";

const LONGEST_PAGE = 200;
const newestFirst = [{ statusAt: "desc" }, { position: "desc" }] as const;

export function createTasks(services: Services): {
  handlers: Handlers<typeof taskOperations>;
  onSession: SessionListener;
} {
  const { engine, hosts } = services;
  const { db } = engine.store;
  engine.react(followTasks);
  hosts.onReassign((tx, isGone) => reassignSessions(tx, hosts, isGone));

  async function find(id: string): Promise<{ id: string; project: string; ownsSession: boolean }> {
    const row = await db.task.findUnique({ where: { id } });
    if (row) return row;
    const latest = (await db.task.findMany({ orderBy: [...newestFirst], take: 5 })).map((each) => each.id);
    throw new RelayError("NOT_FOUND", `There is no task ${id}. The latest are: ${listed(latest) || "none"}.`);
  }

  async function summarize({ id, project }: { id: string; project: string }): Promise<TaskSummary> {
    const { value, context: task } = await readTask(engine, id);
    const { contextId, skill, caller, status } = task;
    return {
      taskId: id,
      contextId,
      skill,
      status: status.state,
      note: status.text,
      state: value as TaskSummary["state"],
      request: oneLine(requestOf(task), 200),
      caller,
      project,
      sessionID: task.sessionID ?? undefined,
      runId: runIdOf(task) ?? undefined,
      replayOf: task.replayOf ?? undefined,
      failure: status.failure,
      createdAt: new Date(task.createdAt).toISOString(),
      updatedAt: new Date(status.at).toISOString(),
    };
  }

  const handlers: Handlers<typeof taskOperations> = {
    ...tokenHandlers(engine),

    async task_list({ open, limit, offset }) {
      const states =
        open === undefined ? undefined : TaskState.options.filter((each) => isTerminal(each) !== open);
      const where = { status: states && { in: states } };
      const page = { orderBy: [...newestFirst], skip: offset, take: Math.min(limit, LONGEST_PAGE) };
      const rows = await db.task.findMany({ where, ...page });
      const tasks = await Promise.all(rows.map((row) => summarize(row).catch(unlessDamaged)));
      return {
        tasks: tasks.flatMap((task) => task || []),
        total: await engine.store.countTasks({ states }),
      };
    },

    task_status: async ({ taskId }) => summarize(await find(taskId)),

    async task_replay({ taskId }, by) {
      const { project, ownsSession } = await find(taskId);
      const { caller, skill, contextId, sessionID, history, status, launch } = (
        await readTask(engine, taskId)
      ).context;
      if (!["failed", "canceled", "rejected"].includes(status.state))
        throw new RelayError(
          "CONFLICT",
          `${taskId} is ${status.state}. Only a failed, rejected or canceled task is replayed.`,
        );
      const message = { messageId: randomUUID(), role: "user", parts: history[0]?.parts ?? [] } as const;
      const sessionId = (skill === "session" && !ownsSession && sessionID) || undefined;
      const submission = { caller, skill, contextId, project, sessionId, message, launch, replayOf: taskId };
      const { id } = await transactOnce(engine, by, async (tx) => ({
        id: await submit(tx, services, submission),
      }));
      return summarize({ id, project });
    },
  };

  // A task that waits for the caller has no prompt in the inbox, so nothing else would tell it.
  const onSession: SessionListener = async (tx, { type, sessionID }) => {
    if (type !== "session.deleted") return;
    const waiting = await tx.db.task.findMany({ where: { sessionID, status: "input-required" } });
    for (const { id } of waiting) await tx.send<"task">(id, { type }).catch(unlessDamaged);
  };

  return { handlers, onSession };
}
