import { klona } from "klona/json";
import {
  type ActionFunction,
  assertEvent,
  type ExtractEvent,
  enqueueActions,
  type MachineContext,
} from "xstate";
import { type Command, Outputs } from "./commands.ts";

type Action<Context extends MachineContext, Event extends { type: string }> = ActionFunction<
  Context,
  Event,
  Event,
  undefined,
  never,
  never,
  never,
  never,
  Command
>;

type Guard<Context, Event> = (args: { context: Context; event: Event }) => boolean;

/** A chart that never came to rest would hang the hub. With this, only the event that it was given fails. */
export const loopLimit = { maxIterations: 1000 } as const;

export interface Vocabulary<Context extends MachineContext, Event extends { type: string }> {
  act(rule: (context: Context, out: Outputs) => void): Action<Context, Event>;
  actOn<Type extends Event["type"]>(
    types: Type | Type[],
    rule: (context: Context, event: ExtractEvent<Event, Type>, out: Outputs) => void,
  ): Action<Context, Event>;
  when(rule: (context: Context) => boolean): Guard<Context, Event>;
  whenOn<Type extends Event["type"]>(
    types: Type | Type[],
    rule: (context: Context, event: ExtractEvent<Event, Type>) => boolean,
  ): Guard<Context, Event>;
}

/**
 * Turns plain functions into a chart's actions and guards. An action edits its own copy of the context, so
 * rules read as statements while the transition stays pure.
 */
export function vocabularyOf<Context extends MachineContext, Event extends { type: string }>(): Vocabulary<
  Context,
  Event
> {
  const action = (rule: (context: Context, event: Event, out: Outputs) => void): Action<Context, Event> =>
    enqueueActions<Context, Event, undefined, Event, never, never, never, never, Command>(
      ({ context, event, enqueue }) => {
        // Contexts are plain JSON. `structuredClone` took up to a third of the hub's time here.
        const next = klona(context);
        const out = new Outputs(timeOf(event));
        rule(next, event, out);
        enqueue.assign(() => next);
        for (const command of out.commands) enqueue.emit(command);
      },
    );

  const narrow = <Type extends Event["type"]>(
    event: Event,
    types: Type | Type[],
  ): ExtractEvent<Event, Type> => {
    assertEvent(event, types);
    return event as ExtractEvent<Event, Type>;
  };

  return {
    act: (rule) => action((context, _, out) => rule(context, out)),
    actOn: (types, rule) => action((context, event, out) => rule(context, narrow(event, types), out)),
    when: (rule) => (args) => rule(args.context),
    whenOn: (types, rule) => (args) => rule(args.context, narrow(args.event, types)),
  };
}

/** XState's own first event carries the time in its input. */
function timeOf(event: object): number {
  const { at, input } = event as { at?: number; input?: { at?: number } };
  return at ?? input?.at ?? 0;
}
