import type { Actor as ActorRow, Prisma } from "../../../prisma/generated/client.ts";
import type { JournalEntry } from "../../contract/journal.ts";
import { FORMAT } from "../store/format.ts";
import type { PreparedWrites, Table } from "../store/prepared.ts";
import { type Change, checksumOf, noChange } from "./changes.ts";
import { type Actor, topState } from "./snapshots.ts";
import type { TimerChange } from "./transitions.ts";

export interface Entry extends JournalEntry {
  stream: string;
}

export interface PendingEffect {
  key: string;
  actorId: string;
  subject: string;
  effect: { type: string; input: unknown };
  halted: boolean;
}

/** An open transaction of the store, with all of its tables. */
export interface Writer extends PreparedWrites<Table> {
  db: Prisma.TransactionClient;
}

/** Rows that wait to be written, so that a whole group of transitions costs a handful of statements. */
export class Writes {
  readonly created = new Map<string, Actor>();
  readonly updated = new Map<string, Actor>();
  readonly entries: Entry[] = [];
  readonly effects: PendingEffect[] = [];
  readonly halted: string[] = [];
  readonly settled: string[] = [];
  readonly timers = new Map<string, TimerChange & { actorId: string }>();
  /** Apart from the entries, which reactions and listeners get. */
  readonly #changes = new Map<Entry, Change>();

  journal(entry: Entry, change: Change | undefined): void {
    this.entries.push(entry);
    if (change) this.#changes.set(entry, change);
  }

  update(actor: Actor): void {
    (this.created.has(actor.id) ? this.created : this.updated).set(actor.id, actor);
  }

  execute(actorId: string, { key, subject, effect }: Omit<PendingEffect, "actorId" | "halted">): void {
    this.effects.push({ key, actorId, subject, effect, halted: false });
  }

  changeTimer(actorId: string, change: TimerChange): void {
    this.timers.set(`${actorId} ${change.name}`, { ...change, actorId });
  }

  async apply({ db, insert, update }: Writer, now: number): Promise<void> {
    const actors = [...this.created.values()].map((actor) => {
      const { id, machine, stream, project, createdAt } = actor;
      return { id, machine, stream, project, createdAt, ...stateOf(actor, now) };
    });
    await insert("actor", actors);
    for (const [id, actor] of this.updated) await update("actor", { id }, stateOf(actor, now));

    const entries = this.entries.map((entry) => {
      const { data, state = null } = entry;
      const change = this.#changes.get(entry) ?? noChange;
      const row = { ...entry, ...change, state, format: FORMAT, data: JSON.stringify(data) };
      return { ...row, checksum: checksumOf(row) };
    });
    await insert("journalEntry", entries);

    const effects = this.effects.map(({ effect, ...row }) => ({
      ...row,
      format: FORMAT,
      data: JSON.stringify(effect),
    }));
    await insert("effect", effects);
    if (this.halted.length > 0)
      await db.effect.updateMany({ where: { key: { in: this.halted } }, data: { halted: true } });
    if (this.settled.length > 0) await db.effect.deleteMany({ where: { key: { in: this.settled } } });

    for (const { actorId, name, due } of this.timers.values()) {
      await db.timer.deleteMany({ where: { actorId, name } });
      if (due) await insert("timer", { actorId, name, format: FORMAT, ...due });
    }
  }
}

function stateOf(
  { snapshot, stored }: Actor,
  now: number,
): Pick<ActorRow, "snapshot" | "format" | "state" | "open" | "updatedAt"> {
  return {
    snapshot: stored.json,
    format: stored.format,
    state: topState(snapshot.value),
    open: !snapshot.hasTag("over"),
    updatedAt: now,
  };
}
