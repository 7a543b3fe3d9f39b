import { dotted } from "../../contract/states.ts";
import type { ChartEvent, ChartInputs, Command, Recipient } from "../../machines/commands.ts";
import type { Insert, Update } from "../store/prepared.ts";
import type { Db, SharedTable } from "../store/store.ts";
import { type Change, recordChange } from "./changes.ts";
import { lastPositionIn } from "./journal.ts";
import { type Actor, type Charts, chartOf, type Presenter, restore, unlessDamaged } from "./snapshots.ts";
import { advance, begin, type Transition } from "./transitions.ts";
import { type Entry, type PendingEffect, type Writer, Writes } from "./writes.ts";

/** Runs inside the transaction, after an entry was journalled. `actor` is absent for a note outside any chart. */
export type Reaction = (tx: Transaction, entry: Entry, actor: Actor | undefined) => Promise<void> | undefined;

/** What is known to be committed, so that it need not be read again. */
export interface Memory {
  actors: { get(id: string): Actor | undefined };
  latestSeqs: { get(stream: string): number | undefined };
}

/** What one transaction wrote. Listeners hear of it only once it is on disk. */
export interface Commit {
  entries: Entry[];
  effects: PendingEffect[];
  halted: string[];
  /** When the earliest timer that it set is due. */
  nextDue: number;
}

type Message = Extract<Command, { type: "tell" | "spawn" }> & { project: string | null };

/** One transaction's view of the actors. Nothing done through it is visible, or has any effect, before the commit. */
export class Transaction {
  readonly db: Db;
  readonly insert: Insert<SharedTable>;
  readonly update: Update<SharedTable>;
  readonly now: number;
  /** The actors that it read from the database, as they were then. */
  readonly loaded = new Map<string, Actor>();
  /** The actors that it changed, the streams that grew, and the actors that it deleted. */
  readonly actors = new Map<string, Actor>();
  readonly latestSeqs = new Map<string, number>();
  readonly erased = new Set<string>();
  readonly callbacks: (() => void)[] = [];

  readonly #writer: Writer;
  readonly #charts: Charts;
  readonly #present: Presenter;
  readonly #memory: Memory;
  readonly #reactions: readonly Reaction[];
  readonly #reactionsDue: { entry: Entry; actor: Actor | undefined }[] = [];
  readonly #written: Writes[] = [];
  #writes = new Writes();

  constructor(
    writer: Writer,
    now: number,
    engine: { charts: Charts; present: Presenter; memory: Memory; reactions: readonly Reaction[] },
  ) {
    this.db = writer.db;
    this.insert = writer.insert;
    this.update = writer.update;
    this.#writer = writer;
    this.now = now;
    this.#charts = engine.charts;
    this.#present = engine.present;
    this.#memory = engine.memory;
    this.#reactions = engine.reactions;
  }

  async actor(id: string): Promise<Actor | undefined> {
    if (this.actors.has(id) || this.erased.has(id)) return this.actors.get(id);
    const known = this.loaded.get(id) ?? this.#memory.actors.get(id);
    if (known) return known;
    const row = await this.#writer.db.actor.findUnique({ where: { id } });
    if (row) this.loaded.set(id, restore(this.#charts, row));
    return this.loaded.get(id);
  }

  /** The chart's input gets the time as `at`. The id must be new. */
  async create<Name extends keyof ChartInputs>(
    machine: Name,
    id: string,
    input: ChartInputs[Name],
    project: string | null = null,
  ): Promise<void> {
    this.latestSeqs.set(id, 0);
    await this.#follow(await this.#create({ id, machine, stream: id, project }, input));
  }

  /**
   * Also delivers all that the actor tells others in consequence. False if the event changed nothing.
   * Name the actor's chart, as in `send<"run">(…)`.
   */
  send<To extends Recipient = never>(id: string, event: ChartEvent<To>): Promise<boolean> {
    return this.forward(id, event);
  }

  /** Like `send`, for the outcome of an effect or a timer, which goes back to whatever chart asked for it. */
  async forward<Event extends { type: string }>(id: string, event: Event): Promise<boolean> {
    const actor = await this.actor(id);
    if (!actor) return false;
    const messages = await this.#transition(actor, event);
    await this.#follow(messages ?? []);
    return messages !== undefined;
  }

  /** Like `send`, but leaves no trace if the actor has no use for the event or is quarantined. */
  async offer<To extends Recipient = never>(id: string, event: ChartEvent<To>): Promise<boolean> {
    const actor = await this.actor(id).catch(unlessDamaged);
    return Boolean(actor?.snapshot.can({ ...event, at: this.now })) && this.forward(id, event);
  }

  /** Journals a remark or an audit entry. The stream need not belong to an actor. */
  async note(stream: string, type: string, data: object): Promise<void> {
    await this.#journal(stream, { actorId: stream, kind: "note", type, data: { ...data } }, undefined);
  }

  /** The position of a stream's last entry, or 0 if it has none. */
  async latestSeq(stream: string): Promise<number> {
    return (
      this.latestSeqs.get(stream) ??
      this.#memory.latestSeqs.get(stream) ??
      (await lastPositionIn(this.#writer.db, { stream }))?.seq ??
      0
    );
  }

  /** Takes an effect out of the outbox, because its outcome is being committed. */
  settle(key: string): void {
    this.#writes.settled.push(key);
  }

  /** Deletes a stream's journal and its actors, with their timers. */
  async erase(stream: string): Promise<void> {
    await this.flush();
    const ids = (await this.#writer.db.actor.findMany({ where: { stream }, select: { id: true } })).map(
      ({ id }) => id,
    );
    await this.#writer.db.timer.deleteMany({ where: { actorId: { in: ids } } });
    await this.#writer.db.actor.deleteMany({ where: { stream } });
    await this.#writer.db.journalEntry.deleteMany({ where: { stream } });
    for (const id of ids) {
      this.actors.delete(id);
      this.erased.add(id);
    }
    this.latestSeqs.set(stream, 0);
  }

  afterCommit(callback: () => void): void {
    this.callbacks.push(callback);
  }

  /** Writes the rows that wait. The engine's queries call it themselves. */
  async flush(): Promise<void> {
    const writes = this.#writes;
    this.#writes = new Writes();
    this.#written.push(writes);
    await writes.apply(this.#writer, this.now);
  }

  /** All that it has written so far. */
  summary(): Commit {
    const timers = this.#written.flatMap(({ timers }) => [...timers.values()]);
    return {
      entries: this.#written.flatMap(({ entries }) => entries),
      effects: this.#written.flatMap(({ effects }) => effects),
      halted: this.#written.flatMap(({ halted }) => halted),
      nextDue: Math.min(...timers.map(({ due }) => due?.dueAt ?? Infinity)),
    };
  }

  /** Runs the reactions to all that was journalled, and to all that they journal in turn. */
  async react(): Promise<void> {
    for (let due = this.#reactionsDue.shift(); due; due = this.#reactionsDue.shift()) {
      for (const reaction of this.#reactions) await reaction(this, due.entry, due.actor);
    }
  }

  async #create(
    identity: Omit<Actor, "snapshot" | "stored" | "createdAt">,
    input: object,
  ): Promise<Message[]> {
    const data = asStored(input);
    const first = begin(chartOf(this.#charts, identity.machine, data), data, this.now);
    const { change, stored } = recordChange(undefined, first.snapshot);
    const actor = { ...identity, createdAt: this.now, snapshot: first.snapshot, stored };
    this.#writes.created.set(actor.id, actor);
    await this.#journalFor(actor, "created", `${actor.machine}.created`, data, change);
    return this.#carryOut(actor, first);
  }

  async #transition(before: Actor, { type, ...rest }: { type: string }): Promise<Message[] | undefined> {
    const data = asStored(rest);
    const next = advance(before.snapshot, { ...data, type }, this.now);
    if (!next) {
      await this.#journalFor(before, "ignored", type, data);
      return undefined;
    }
    const { change, stored } = recordChange(before.stored, next.snapshot);
    const actor = { ...before, snapshot: next.snapshot, stored };
    await this.#journalFor(actor, "event", type, data, change);
    this.#writes.update(actor);
    return this.#carryOut(actor, next);
  }

  /** Returns what is meant for other actors. */
  async #carryOut(actor: Actor, { commands, timers }: Transition): Promise<Message[]> {
    this.actors.set(actor.id, actor);
    for (const timer of timers) this.#writes.changeTimer(actor.id, timer);
    const messages: Message[] = [];
    const worded = commands.flatMap((command) =>
      command.type === "announce" ? this.#present(actor.snapshot.context, command.announcement) : command,
    );
    for (const command of worded) {
      if (command.type === "execute") this.#writes.execute(actor.id, command);
      else if (command.type === "halt") this.#writes.halted.push(command.key);
      else if (command.type === "note")
        await this.#journalFor(actor, "note", command.note, asStored(command.data));
      else if (command.type !== "announce") messages.push({ ...command, project: actor.project });
    }
    return messages;
  }

  /** In the order in which they were sent, so that an actor is never entered while it is in a transition. */
  async #follow(messages: Message[]): Promise<void> {
    for (const message of messages) {
      const id = message.type === "spawn" ? message.id : message.to;
      const actor = await this.actor(id).catch((error) => unlessDamaged(error) ?? null);
      if (message.type === "tell") {
        if (actor) messages.push(...((await this.#transition(actor, message.event)) ?? []));
      } else if (actor === undefined) {
        const { machine, stream, project, input } = message;
        messages.push(...(await this.#create({ id, machine, stream, project }, input)));
      }
    }
  }

  #journalFor(
    actor: Actor,
    kind: Entry["kind"],
    type: string,
    data: Entry["data"],
    change?: Change,
  ): Promise<void> {
    return this.#journal(
      actor.stream,
      { actorId: actor.id, kind, type, data, state: dotted(actor.snapshot.value) },
      actor,
      change,
    );
  }

  async #journal(
    stream: string,
    fields: Omit<Entry, "stream" | "seq" | "at">,
    actor: Actor | undefined,
    change?: Change,
  ): Promise<void> {
    const entry = { ...fields, stream, seq: (await this.latestSeq(stream)) + 1, at: this.now };
    this.latestSeqs.set(stream, entry.seq);
    this.#writes.journal(entry, change);
    if (entry.kind !== "ignored") this.#reactionsDue.push({ entry, actor });
  }
}

/** A chart gets exactly what the journal will hold, so that a replay cannot differ from what happened. */
function asStored(data: object): Record<string, unknown> {
  return JSON.parse(JSON.stringify(data));
}
