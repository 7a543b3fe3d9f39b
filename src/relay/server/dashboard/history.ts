import { setImmediate as nextTurn } from "node:timers/promises";
import { LRUCache } from "lru-cache";
import type { AnyMachineSnapshot } from "xstate";
import type { Engine } from "../../engine/engine.ts";
import { readJournal } from "../../engine/journal.ts";
import { chartOf } from "../../engine/snapshots.ts";
import { advance, begin } from "../../engine/transitions.ts";

const STRIDE = 100;
const EVENTS_A_TURN = 20;

/** The snapshots of a run and its workers, by their ids. */
export type Moment = ReadonlyMap<string, AnyMachineSnapshot>;

/**
 * Replays runs for the timeline. A person who drags along it asks for many positions, so each replay starts
 * from the nearest checkpoint. Journals only grow, so a checkpoint never goes stale.
 */
export class History {
  readonly #engine: Engine;
  readonly #checkpoints = new LRUCache<string, Moment[]>({ max: 4 });

  constructor(engine: Engine) {
    this.#engine = engine;
  }

  /** The journal must have reached `seq`. */
  async at(runId: string, seq: number): Promise<Moment> {
    const checkpoints = this.#checkpoints.get(runId) ?? [new Map()];
    this.#checkpoints.set(runId, checkpoints);
    const last = Math.floor(seq / STRIDE);
    for (let next = checkpoints.length; next <= last; next = checkpoints.length) {
      checkpoints[next] = await this.#advance(
        runId,
        checkpoints[next - 1],
        (next - 1) * STRIDE,
        next * STRIDE,
      );
    }
    return this.#advance(runId, checkpoints[last], last * STRIDE, seq);
  }

  async atBirth(runId: string, workerId: string): Promise<AnyMachineSnapshot | undefined> {
    const where = { stream: runId, actorId: workerId, kind: "created" };
    const [birth] = await readJournal(this.#engine, { where, take: 1 });
    return birth && (await this.at(runId, birth.seq)).get(workerId);
  }

  async #advance(stream: string, start: Moment | undefined, after: number, upTo: number): Promise<Moment> {
    const moment = new Map(start);
    const where = { stream, kind: { in: ["created", "event"] }, seq: { gt: after, lte: upTo } };
    const entries = await readJournal(this.#engine, { where });
    for (const [index, { actorId, type, data, at }] of entries.entries()) {
      // The store never yields by itself, and runs should go on meanwhile.
      if (index % EVENTS_A_TURN === 0) await nextTurn();
      const chart = chartOf(this.#engine.charts, actorId === stream ? "run" : "worker");
      const before = moment.get(actorId);
      const next = before ? advance(before, { ...data, type }, at) : begin(chart, data, at);
      if (next) moment.set(actorId, next.snapshot);
    }
    return moment;
  }
}
