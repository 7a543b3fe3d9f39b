import { z } from "zod";
import { RelayError } from "../../contract/errors.ts";
import type { Workflow } from "../../contract/workflows.ts";
import { type ChartName, charts } from "../../machines/charts.ts";
import type { Run } from "../../machines/run/run.ts";
import type { Task } from "../../machines/task/task.ts";
import { OWNER } from "../../relay/auth/callers.ts";
import type { Engine } from "../../relay/engine/engine.ts";
import { chartOf } from "../../relay/engine/snapshots.ts";
import { journalHandlers } from "../../relay/history/handlers.ts";
import { defaultWorkflow } from "../../relay/runs/workflows.ts";
import { notFound, ownTask } from "../access.ts";
import type { Methods } from "../call.ts";
import { id, int32, proto } from "../requests.ts";
import { allowedContext, allowedEvent } from "./allowed.ts";
import { definitionOf } from "./definition.ts";
import { asOwner, teamOf } from "./metadata.ts";

const PAGE = 500;

const GetSnapshot = proto({ id, at: int32.optional() });
const ListEvents = proto({ id, afterSeq: int32.default(0) });
const GetMachine = proto({ machine: z.enum(Object.keys(charts) as ChartName[]), id: id.optional() });

/** The methods of the statechart extension. */
export function statechartMethods(engine: Engine): Methods {
  const journal = journalHandlers(engine);

  /** A run and its workers belong to whoever sent its task. An inbox is about a user's session, so no caller may read it. */
  async function checkAccess(caller: string, actorId: string): Promise<void> {
    const actor = await engine.actor(actorId);
    if (actor?.machine !== "run" && actor?.machine !== "worker")
      return void (await ownTask(engine, caller, actorId));
    if (
      caller === OWNER ||
      (await engine.store.db.task.findFirst({ where: { runId: actor.stream, caller } }))
    )
      return;
    throw notFound(actorId);
  }

  /** A worker or a team's task stands for its run. */
  async function workflowOf(actorId: string): Promise<Workflow> {
    const actor = await engine.actor(actorId);
    const runId = actor?.machine === "task" ? (actor.snapshot.context as Task).runId : actor?.stream;
    const run = runId ? await engine.actor(runId) : undefined;
    if (!run)
      throw new RelayError(
        "INVALID_INPUT",
        `The task ${actorId} has no run. Only a team's task gets one, when it starts working.`,
      );
    return (run.snapshot.context as Run).workflow;
  }

  return {
    async GetSnapshot(params, { caller }) {
      const request = GetSnapshot.parse(params);
      await checkAccess(caller, request.id);
      const snapshot = await journal.journal_snapshot(request, asOwner);
      const { machine, context } = snapshot;
      // Where the past context is null, the present one names the same run.
      const task =
        machine === "task" && ((context as Task | null) ?? (await ownTask(engine, caller, request.id)));
      const children = task ? await teamOf(engine, task, request.at) : snapshot.children;
      const allowed = context === null ? null : allowedContext(machine, context);
      return { result: { ...snapshot, context: allowed, children } };
    },

    async ListEvents(params, { caller }) {
      const request = ListEvents.parse(params);
      await checkAccess(caller, request.id);
      const page = await journal.journal_events({ ...request, limit: PAGE }, asOwner);
      return { result: { ...page, events: page.events.map(allowedEvent) } };
    },

    async GetMachine(params, { caller }) {
      const { machine, id } = GetMachine.parse(params);
      if (id !== undefined) await checkAccess(caller, id);
      const workflow = machine === "run" && id !== undefined ? await workflowOf(id) : defaultWorkflow();
      return { result: { machine, definition: definitionOf(chartOf(charts, machine, { workflow }).root) } };
    },
  };
}
