import type { Effect, EffectResult, EffectType } from "../contract/effects.ts";
import type { ErrorCode } from "../contract/errors.ts";
import type { DeliveryEvent, InboxEvent, InboxInput } from "./inbox/inbox.ts";
import type { RunEvent } from "./run/events.ts";
import type { RunInput } from "./run/input.ts";
import type { TaskEvent, TaskInput } from "./task/task.ts";
import type { WorkerEvent, WorkerInput } from "./worker/worker.ts";

/** What each chart takes. A prompt's `sender` is whichever actor queued it. */
interface ChartEvents {
  run: RunEvent;
  worker: WorkerEvent;
  inbox: InboxEvent;
  task: TaskEvent;
  sender: DeliveryEvent;
}

export type Recipient = keyof ChartEvents;

/** Never inferred from the event, so that a call which names no recipient does not compile. */
export type ChartEvent<To extends Recipient> = NoInfer<ChartEvents[To]>;

/** What each chart is created with. The engine adds the time as `at`. */
export interface ChartInputs {
  run: Omit<RunInput, "at">;
  worker: Omit<WorkerInput, "at">;
  inbox: InboxInput;
  task: Omit<TaskInput, "at">;
}

/** What a transition asks of the engine. All of it is committed with the new snapshot, or none. */
export type Command =
  /** `subject` is the session or run whose host executes it. */
  | { type: "execute"; key: string; subject: string; effect: { type: string; input: unknown } }
  | { type: "halt"; key: string }
  | { type: "tell"; to: string; event: { type: string } }
  /** Does nothing if the actor exists. */
  | { type: "spawn"; machine: string; id: string; input: object; stream: string }
  | { type: "note"; note: string; data: object }
  /** The presenter turns it into the commands that tell the user. */
  | { type: "announce"; announcement: object };

/** The engine stamps each event with its time, so that no chart reads a clock. */
export type Stamped<Event> = Event & { at: number };

/** How an effect's outcome comes back to the actor that asked for it. */
export type EffectEvent<Type extends EffectType> =
  | { [Each in Type]: { type: `${Each}.done`; key: string; result: EffectResult<Each> } }[Type]
  | { type: "effect.failed"; key: string; reason: string; code?: ErrorCode };

export function effectKey(actorId: string, serial: number): string {
  return `${actorId}#${serial}`;
}

export function actorOfKey(key: string): string {
  return key.slice(0, key.lastIndexOf("#"));
}

/** An action's way to the world outside its own context. */
export class Outputs {
  readonly commands: Command[] = [];
  /** The time of the event at hand. */
  readonly now: number;

  constructor(now: number) {
    this.now = now;
  }

  /** Returns the effect's key, which its outcome will carry. */
  execute(actor: { id: string; serial: number }, subject: string, effect: Effect): string {
    actor.serial += 1;
    const key = effectKey(actor.id, actor.serial);
    this.commands.push({ type: "execute", key, subject, effect });
    return key;
  }

  halt(key: string): void {
    this.commands.push({ type: "halt", key });
  }

  /** Name the other actor's chart, as in `tell<"run">(…)`. */
  tell<To extends Recipient = never>(to: string, event: ChartEvent<To>): void {
    this.commands.push({ type: "tell", to, event });
  }

  spawn<Name extends keyof ChartInputs>(
    machine: Name,
    id: string,
    input: ChartInputs[Name],
    stream = id,
  ): void {
    this.commands.push({ type: "spawn", machine, id, input, stream });
  }

  announce(announcement: object): void {
    this.commands.push({ type: "announce", announcement });
  }

  /** Adds a remark to the journal. */
  note(note: string, data: object): void {
    this.commands.push({ type: "note", note, data });
  }
}
