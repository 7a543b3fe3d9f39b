import { setImmediate as nextTurn } from "node:timers/promises";
import { LRUCache } from "lru-cache";
import type { Clock } from "../../contract/clock.ts";
import { messageOf } from "../../contract/errors.ts";
import { isStorageError } from "../store/errors.ts";
import type { Store } from "../store/store.ts";
import { type Actor, type Charts, type Presenter, restore } from "./snapshots.ts";
import { unrestricted } from "./tables.ts";
import { type Commit, type Reaction, Transaction } from "./transaction.ts";

/** The part of a logger that the hub's logic uses. Pino fits it. */
export interface Log {
  error(details: object, message: string): void;
}

const LARGEST_GROUP = 64;
/** Hosts and timers try a refused commit again within this time. If none has, nothing waits for the disk. */
const STORAGE_ERROR_HOLDS_MS = 60_000;

interface Work {
  run(tx: Transaction): Promise<unknown>;
  resolve(result: unknown): void;
  reject(error: unknown): void;
}

/**
 * Runs statecharts as rows. Snapshots, journal entries, effects and timers are committed together, and work
 * that arrives together shares one transaction.
 */
export class Engine {
  readonly store: Store;
  readonly charts: Charts;
  readonly #present: Presenter;

  readonly #clock: Clock;
  readonly #log: Log;
  readonly #reactions: Reaction[] = [];
  readonly #listeners = new Set<(commit: Commit) => void>();
  /** The hub is the only writer, so what it has committed cannot go stale. */
  readonly #memory = {
    actors: new LRUCache<string, Actor>({ max: 2000 }),
    latestSeqs: new LRUCache<string, number>({ max: 5000 }),
  };
  #waiting: Work[] = [];
  #refusal: { message: string; at: number } | undefined;
  #draining: Promise<void> | undefined;

  constructor(dependencies: { store: Store; charts: Charts; present?: Presenter; clock: Clock; log: Log }) {
    this.store = dependencies.store;
    this.charts = dependencies.charts;
    this.#present = dependencies.present ?? (() => []);
    this.#clock = dependencies.clock;
    this.#log = dependencies.log;
  }

  /**
   * Resolves once all that `run` did is committed. If it throws, none of it is. `run` may be called again when
   * other work in its group fails, so it must do nothing outside the transaction except through `afterCommit`.
   */
  transact<Result>(run: (tx: Transaction) => Promise<Result>): Promise<Result> {
    return new Promise((resolve, reject) => {
      this.#waiting.push({ run, resolve, reject });
      this.#draining ??= this.#drain();
    });
  }

  /** The actor as last committed. Inside `transact`, ask the transaction instead. */
  async actor(id: string): Promise<Actor | undefined> {
    const known = this.#memory.actors.get(id);
    if (known) return known;
    const row = await unrestricted(this.store).db.actor.findUnique({ where: { id } });
    if (!row) return undefined;
    // A commit may have come in between, and what it left in memory is newer.
    const actor = this.#memory.actors.get(id) ?? restore(this.charts, row);
    this.#memory.actors.set(id, actor);
    return actor;
  }

  /** Keeps a table, or another actor, in step with the journal. A reaction that throws undoes the work. */
  react(reaction: Reaction): void {
    this.#reactions.push(reaction);
  }

  /** Returns the function that stops listening. */
  onCommit(listener: (commit: Commit) => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  /** Why the disk refuses commits, while it does. No chart can know of that, since it would take a commit. */
  get storageError(): string | undefined {
    const refusal = this.#refusal;
    return refusal && this.#clock.now() - refusal.at < STORAGE_ERROR_HOLDS_MS ? refusal.message : undefined;
  }

  /** Resolves when no work is waiting. */
  async idle(): Promise<void> {
    await this.#draining;
  }

  async #drain(): Promise<void> {
    while (this.#waiting.length > 0) {
      await this.#gather();
      await this.#commit(this.#waiting.splice(0, LARGEST_GROUP));
    }
    this.#draining = undefined;
  }

  /** SQLite blocks the thread, so requests come in only between commits. Each one that joins a group saves a disk sync. */
  async #gather(): Promise<void> {
    let gathered: number;
    do {
      gathered = this.#waiting.length;
      await nextTurn();
    } while (gathered < this.#waiting.length && this.#waiting.length < LARGEST_GROUP);
  }

  async #commit(group: Work[]): Promise<void> {
    const results: unknown[] = [];
    let tx: Transaction;
    try {
      tx = await unrestricted(this.store).transaction(async (db, prepared) => {
        const each = new Transaction({ db, ...prepared }, this.#clock.now(), {
          charts: this.charts,
          present: this.#present,
          memory: this.#memory,
          reactions: this.#reactions,
        });
        for (const work of group) {
          const result = await work.run(each);
          await each.react();
          results.push(result);
        }
        await each.flush();
        return each;
      });
    } catch (error) {
      return this.#recover(group, results.length, error);
    }
    this.#publish(tx);
    for (const [index, work] of group.entries()) work.resolve(results[index]);
  }

  /** One refusal must not take its neighbours with it, so they run again without it. */
  async #recover(group: Work[], succeeded: number, error: unknown): Promise<void> {
    const culprit = group.length === 1 ? group[0] : group[succeeded];
    if (isStorageError(error)) {
      this.#refusal = { message: messageOf(error), at: this.#clock.now() };
      for (const work of group) work.reject(error);
    } else if (culprit) {
      culprit.reject(error);
      this.#waiting = [...group.filter((work) => work !== culprit), ...this.#waiting];
    } else {
      for (const work of group) await this.#commit([work]);
    }
  }

  #publish(tx: Transaction): void {
    for (const [id, actor] of tx.loaded) this.#memory.actors.set(id, actor);
    for (const id of tx.erased) this.#memory.actors.delete(id);
    for (const [id, actor] of tx.actors) this.#memory.actors.set(id, actor);
    for (const [stream, seq] of tx.latestSeqs) this.#memory.latestSeqs.set(stream, seq);
    const commit = tx.summary();
    if (commit.entries.length > 0) this.#refusal = undefined;
    for (const listener of [...this.#listeners, ...tx.callbacks]) {
      try {
        listener(commit);
      } catch (err) {
        this.#log.error({ err }, "A listener failed after a commit");
      }
    }
  }
}
