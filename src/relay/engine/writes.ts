import type { JournalEntry } from "../../contract/journal.ts";
import { FORMAT } from "../store/format.ts";
import type { Transaction } from "../store/store.ts";
import { type Actor, serialize, topState } from "./snapshots.ts";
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

/** Rows that wait to be written, so that a whole group of transitions costs a handful of statements. */
export class Writes {
  readonly created = new Map<string, Actor>();
  readonly updated = new Map<string, Actor>();
  readonly entries: Entry[] = [];
  readonly effects: PendingEffect[] = [];
  readonly halted: string[] = [];
  readonly settled: string[] = [];
  readonly timers = new Map<string, TimerChange & { actorId: string }>();

  update(actor: Actor): void {
    (this.created.has(actor.id) ? this.created : this.updated).set(actor.id, actor);
  }

  perform(actorId: string, { key, subject, effect }: Omit<PendingEffect, "actorId" | "halted">): void {
    this.effects.push({ key, actorId, subject, effect, halted: false });
  }

  changeTimer(actorId: string, change: TimerChange): void {
    this.timers.set(`${actorId} ${change.name}`, { ...change, actorId });
  }

  async apply(db: Transaction, now: number): Promise<void> {
    const stateOf = ({
      snapshot,
    }: Actor): { snapshot: string; format: number; state: string; open: boolean; updatedAt: number } => ({
      snapshot: serialize(snapshot),
      format: FORMAT,
      state: topState(snapshot.value),
      open: !snapshot.hasTag("over"),
      updatedAt: now,
    });
    const actors = [...this.created.values()].map((actor) => ({ ...actor, ...stateOf(actor) }));
    if (actors.length > 0) await db.actor.createMany({ data: actors });
    for (const [id, actor] of this.updated)
      await db.actor.updateMany({ where: { id }, data: stateOf(actor) });

    const entries = this.entries.map((entry) => ({
      ...entry,
      format: FORMAT,
      data: JSON.stringify(entry.data),
    }));
    if (entries.length > 0) await db.journalEntry.createMany({ data: entries });

    const effects = this.effects.map(({ effect, ...row }) => ({ ...row, data: JSON.stringify(effect) }));
    if (effects.length > 0) await db.effect.createMany({ data: effects });
    if (this.halted.length > 0)
      await db.effect.updateMany({ where: { key: { in: this.halted } }, data: { halted: true } });
    if (this.settled.length > 0) await db.effect.deleteMany({ where: { key: { in: this.settled } } });

    for (const { actorId, name, due } of this.timers.values()) {
      await db.timer.deleteMany({ where: { actorId, name } });
      if (due) await db.timer.createMany({ data: { actorId, name, ...due } });
    }
  }
}
