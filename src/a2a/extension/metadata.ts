import { pathToStateValue } from "xstate";
import type { ActorSnapshot } from "../../contract/journal.ts";
import type { Task } from "../../machines/task/task.ts";
import type { Engine } from "../../relay/engine/engine.ts";
import { lastPosition } from "../../relay/engine/journal.ts";
import { journalHandlers } from "../../relay/history/handlers.ts";
import type { TaskAt } from "../../relay/tasks/actors.ts";
import { STATECHART_EXTENSION } from "../call.ts";
import { allowedContext } from "./allowed.ts";

export const asOwner = { as: "person" } as const;

export async function metadataOfTask(
  engine: Engine,
  { snapshot: { value, context }, seq, isPast }: TaskAt,
): Promise<Record<string, unknown>> {
  const children = await teamOf(engine, context, isPast ? seq : undefined);
  const snapshot = {
    id: context.id,
    machine: "task",
    value,
    context: allowedContext("task", context),
    seq,
    children,
  };
  return { [STATECHART_EXTENSION]: snapshot };
}

export function metadataOfState(id: string, dottedState: string, seq: number): Record<string, unknown> {
  return {
    [STATECHART_EXTENSION]: { id, machine: "task", value: pathToStateValue(dottedState.split(".")), seq },
  };
}

/** A task's run and that run's workers, now or at a position of the task's journal. */
export async function teamOf(
  engine: Engine,
  { id, runId, run }: Task,
  taskSeq?: number,
): Promise<ActorSnapshot["children"]> {
  if (runId === null || run === null) return [];
  const at = taskSeq === undefined ? undefined : await runPositionAt(engine, id, taskSeq, runId);
  if (taskSeq !== undefined && at === undefined) return [];
  const { value, children } = await journalHandlers(engine).journal_snapshot({ id: runId, at }, asOwner);
  return [{ id: runId, machine: "run", value }, ...children];
}

/** Undefined before the run began. The two journals count apart, but what one transaction writes to both has one time. */
async function runPositionAt(
  engine: Engine,
  taskId: string,
  seq: number,
  runId: string,
): Promise<number | undefined> {
  const then = await lastPosition(engine, { stream: taskId, upToSeq: seq });
  return then && (await lastPosition(engine, { stream: runId, upToTime: then.at }))?.seq;
}
