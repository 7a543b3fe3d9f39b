import { oneLine } from "../contract/text.ts";
import type { Task } from "../machines/task/task.ts";
import { maySee } from "../relay/auth/callers.ts";
import type { Reader } from "../relay/engine/snapshots.ts";
import type { TaskSnapshot } from "../relay/tasks/actors.ts";
import { Refusal } from "./errors.ts";

/** Another caller's task is refused in the same words as one that does not exist. */
export async function ownTask(reader: Reader, caller: string, taskId: string): Promise<Task> {
  const actor = await reader.actor(taskId);
  const task = actor?.machine === "task" ? (actor.snapshot as TaskSnapshot).context : undefined;
  if (task && maySee(caller, task)) return task;
  throw notFound(taskId);
}

export function notFound(id: string): Refusal {
  return new Refusal("TASK_NOT_FOUND", `There is no task ${oneLine(id, 80)}. ListTasks shows yours.`);
}
