import { type AnyActorScope, type AnyMachineSnapshot, type AnyStateMachine, createEmptyActor } from "xstate";
import type { JournalEntry } from "../../contract/journal.ts";
import type { Command } from "../../machines/commands.ts";
import { type Charts, chartOf } from "./snapshots.ts";

/** A timer that a transition sets, or without `due` cancels. */
export interface TimerChange {
  name: string;
  due?: { dueAt: number; event: string };
}

/** Where a chart comes to rest, and all that it asked for on the way. */
export interface Transition {
  snapshot: AnyMachineSnapshot;
  commands: Command[];
  timers: TimerChange[];
}

interface ReturnedAction {
  type: string;
  params?: unknown;
}

/** Never started. No chart spawns an actor or sends to one, so all transitions can share it. */
const nobody = createEmptyActor();

export function begin(chart: AnyStateMachine, input: object, at: number): Transition {
  const actions: ReturnedAction[] = [];
  return read(chart.getInitialSnapshot(collectingInto(actions), { ...input, at }), actions, at);
}

/** Undefined if the chart ignores the event. */
export function advance(
  before: AnyMachineSnapshot,
  event: { type: string },
  at: number,
): Transition | undefined {
  const actions: ReturnedAction[] = [];
  const snapshot = before.machine.transition(before, { ...event, at }, collectingInto(actions));
  return snapshot === before && actions.length === 0 ? undefined : read(snapshot, actions, at);
}

/** Where a chart goes with an entry that once changed its actor. What it asks for on the way is dropped. */
export function replayEntry(
  charts: Charts,
  machine: string,
  before: AnyMachineSnapshot | undefined,
  { kind, type, data, at }: JournalEntry,
): AnyMachineSnapshot {
  if (kind === "created") return begin(chartOf(charts, machine, data), data, at).snapshot;
  if (!before) throw new Error("The journal has no beginning.");
  return advance(before, { ...data, type }, at)?.snapshot ?? before;
}

/**
 * A scope in which a chart's actions are listed and not executed. XState's `transition()` does the same, but creates an
 * actor for each call, and so runs the chart's whole initial transition before every event.
 */
function collectingInto(actions: ReturnedAction[]): AnyActorScope {
  return {
    self: nobody,
    system: nobody.system,
    id: nobody.id,
    sessionId: nobody.sessionId,
    actionExecutor: (action) => actions.push(action),
    defer: ignore,
    emit: ignore,
    logger: ignore,
    stopChild: ignore,
  };
}

function ignore(): void {}

function read(snapshot: AnyMachineSnapshot, actions: readonly ReturnedAction[], at: number): Transition {
  if (snapshot.status === "error") throw snapshot.error;
  return {
    snapshot,
    commands: actions.flatMap(({ type, params }) =>
      type === "xstate.emit" ? [(params as { event: Command }).event] : [],
    ),
    timers: actions.flatMap((action) => timerChangeOf(action, at) ?? []),
  };
}

function timerChangeOf({ type, params }: ReturnedAction, at: number): TimerChange | undefined {
  if (type === "xstate.cancel") return { name: (params as { sendId: string }).sendId };
  if (type !== "xstate.raise") return undefined;
  const { id, delay, event } = params as { id: string; delay?: number; event: { type: string } };
  return delay === undefined ? undefined : { name: id, due: { dueAt: at + delay, event: event.type } };
}
