import { SendMessageResponse, StreamResponse, Task } from "@a2a-js/sdk";
import { RelayError } from "../contract/errors.ts";
import { isTerminal, type TaskState } from "../contract/tasks.ts";
import { runIdOf } from "../machines/task/task.ts";
import { lastPosition } from "../relay/engine/journal.ts";
import { readPast } from "../relay/engine/past.ts";
import { unlessDamaged } from "../relay/engine/snapshots.ts";
import { type TaskAt, taskAt } from "../relay/tasks/actors.ts";
import { projectsFor } from "../relay/tasks/destination.ts";
import { cancelTask } from "../relay/tasks/steering.ts";
import { ownTask } from "./access.ts";
import type { Call, Methods } from "./call.ts";
import { agentCard } from "./card.ts";
import { Refusal } from "./errors.ts";
import { metadataOfState, metadataOfTask } from "./extension/metadata.ts";
import type { Feed } from "./feed.ts";
import type { Frame } from "./frames.ts";
import { findPage } from "./listing.ts";
import { type View, wireTaskOf, wireUpdateOf } from "./mapping.ts";
import { List, Send, TaskName } from "./requests.ts";
import { accept, type MethodContext } from "./sending.ts";

const LAUNCH_PATIENCE_MS = 20_000;

/** The caller must act before more can come. A permission is granted elsewhere, so a stream outlasts that wait. */
const endsStream = (state: TaskState): boolean => isTerminal(state) || state === "input-required";
const endsWait = (state: TaskState): boolean => endsStream(state) || state === "auth-required";
const stateOf = ({ snapshot }: TaskAt): TaskState => snapshot.context.status.state;

/** The methods of A2A 1.0 that concern tasks and the card. Every binding and dialect ends up here. */
export function coreMethods(context: MethodContext, feed: Feed): Methods {
  const { engine, hosts, clock } = context.relay;

  const find = (taskId: string, { caller }: Call): Promise<TaskAt> =>
    engine.transact(async (tx) => taskAt(tx, (await ownTask(tx, caller, taskId)).id));

  async function show(at: TaskAt, call: Call, view: View = {}): Promise<Task> {
    const metadata = call.wantsStatechart ? await metadataOfTask(engine, at) : undefined;
    return wireTaskOf(at.snapshot.context, { ...view, metadata: { ...view.metadata, ...metadata } });
  }

  /** A send answers with a `runId` that works, so it waits the moment that an open OpenCode takes to create the run. */
  async function launched(
    { snapshot: { context: task }, seq }: TaskAt,
    call: Call,
  ): Promise<View["metadata"]> {
    if (task.runId === null || task.hostAway || task.status.state !== "submitted") return undefined;
    let cancel = (): void => {};
    const onHangUp: Call["onHangUp"] = (end) => {
      cancel = clock.after(LAUNCH_PATIENCE_MS, end);
      call.onHangUp(end);
    };
    for await (const { update } of feed.follow(task.id, seq, { ...call, onHangUp }))
      if (update.type === "task.status") break;
    cancel();
    const runId = runIdOf(await ownTask(engine, call.caller, task.id));
    return runId === null ? undefined : { runId };
  }

  /** Only the extension needs the position, which takes a transaction to read. */
  async function showNow(taskId: string, call: Call, view: View): Promise<object> {
    const task = call.wantsStatechart
      ? await show(await find(taskId, call), call, view)
      : wireTaskOf(await ownTask(engine, call.caller, taskId), view);
    return Task.toJSON(task) as object;
  }

  async function settled(from: TaskAt, call: Call): Promise<TaskAt> {
    const { id } = from.snapshot.context;
    if (endsWait(stateOf(from))) return from;
    for await (const { update } of feed.follow(id, from.seq, call)) {
      if (update.type !== "task.status" || !endsWait(update.status.state)) continue;
      const now = await find(id, call);
      if (endsWait(stateOf(now))) return now;
    }
    // The feed also ends for a caller that has hung up, but then nobody reads this.
    throw new Refusal("UNAUTHENTICATED", "The token was revoked while the task was going.", {
      httpStatus: 401,
    });
  }

  async function* framesFrom(from: TaskAt, isLast: boolean, call: Call, view?: View): AsyncGenerator<Frame> {
    const task = from.snapshot.context;
    const encode = (response: StreamResponse): object => StreamResponse.toJSON(response) as object;
    yield {
      id: from.seq,
      data: encode({ payload: { $case: "task", value: await show(from, call, view) } }),
      isLast,
    };
    if (isLast) return;
    for await (const { seq, update, state } of feed.follow(task.id, from.seq, call)) {
      const isStatus = update.type === "task.status";
      const metadata = isStatus && call.wantsStatechart ? metadataOfState(task.id, state, seq) : undefined;
      const frame = {
        id: seq,
        data: encode(wireUpdateOf(task, update, metadata)),
        isLast: isStatus && endsStream(update.status.state),
      };
      yield frame;
      if (frame.isLast) return;
    }
  }

  /** The task as it was when a reader lost its stream, and whether nothing is left to tell that reader. */
  async function resumed(now: TaskAt, lastEventId: string): Promise<[TaskAt, boolean]> {
    const { id } = now.snapshot.context;
    const seq = /^\d+$/.test(lastEventId) ? Number(lastEventId) : Infinity;
    const past = seq <= now.seq && (await readPast(engine, { id, machine: "task", stream: id }, seq));
    if (!past)
      throw new Refusal(
        "INVALID_PARAMS",
        `Last-Event-ID must be an id from this task's stream, 1 to ${now.seq}.`,
      );
    // Without its context then, the task as it is now holds all that the reader has missed.
    if (!past.snapshot) return [now, isTerminal(stateOf(now))];
    const more = await lastPosition(engine, { stream: id, afterSeq: seq, types: ["task.status"] });
    return [
      { snapshot: { ...past.snapshot, value: past.value } as TaskAt["snapshot"], seq, isPast: seq < now.seq },
      isTerminal(stateOf(now)) && !more,
    ];
  }

  return {
    async SendMessage(params, call) {
      const request = Send.parse(params);
      const { returnImmediately, historyLength } = request.configuration ?? {};
      const accepted = await accept(context, request, call);
      const value = returnImmediately
        ? await show(accepted, call, { historyLength, metadata: await launched(accepted, call) })
        : await show(await settled(accepted, call), call, { historyLength });
      return { result: SendMessageResponse.toJSON({ payload: { $case: "task", value } }) as object };
    },

    async SendStreamingMessage(params, call) {
      const request = Send.parse(params);
      const accepted = await accept(context, request, call);
      const view = {
        historyLength: request.configuration?.historyLength,
        metadata: await launched(accepted, call),
      };
      return { frames: framesFrom(accepted, endsStream(stateOf(accepted)), call, view) };
    },

    async SubscribeToTask(params, call) {
      const now = await find(TaskName.parse(params).id, call);
      if (call.lastEventId !== undefined)
        return { frames: framesFrom(...(await resumed(now, call.lastEventId)), call) };
      if (isTerminal(stateOf(now)))
        throw new Refusal(
          "UNSUPPORTED_OPERATION",
          `The task is ${stateOf(now)}, so nothing more will come. GetTask has its result.`,
        );
      return { frames: framesFrom(now, false, call) };
    },

    async GetTask(params, call) {
      const { id, historyLength } = TaskName.parse(params);
      return { result: await showNow(id, call, { historyLength }) };
    },

    async ListTasks(params, call) {
      const request = List.parse(params);
      const { pageSize, historyLength, includeArtifacts } = request;
      const { ids, ...page } = await findPage(engine.store, call.caller, request);
      const shown = ids.map((id) =>
        showNow(id, call, { historyLength, includeArtifacts }).catch(unlessDamaged),
      );
      const tasks = (await Promise.all(shown)).flatMap((task) => task || []);
      // Not through the codec, which leaves out the empty list and the empty token that A2A demands.
      return { result: { tasks, pageSize, ...page } };
    },

    async CancelTask(params, call) {
      const { id } = TaskName.parse(params);
      const canceled = await engine.transact(async (tx) => {
        await ownTask(tx, call.caller, id);
        await cancelTask(tx, id).catch((error: unknown) => {
          const isTooLate = error instanceof RelayError && error.code === "CONFLICT";
          throw isTooLate ? new Refusal("TASK_NOT_CANCELABLE", error.message) : error;
        });
        return taskAt(tx, id);
      });
      return { result: Task.toJSON(await show(canceled, call)) as object };
    },

    GetExtendedAgentCard: async (_, { baseUrl, version, caller }) => ({
      result: agentCard(baseUrl, version, await projectsFor(engine.store.db, hosts, caller)),
    }),
  };
}
