import pLimit from "p-limit";
import type { Dispatch } from "../../contract/effects.ts";
import type { Engine, Log } from "../engine/engine.ts";
import { readOutbox } from "../engine/outbox.ts";
import type { PendingEffect } from "../engine/writes.ts";

type Routed = PendingEffect & { heldBy?: string | null };

/** Takes committed effects from the outbox to the hosts that own their subjects, in order. */
export class Dispatcher {
  readonly #engine: Engine;
  readonly #log: Log;
  readonly #send: (hostId: string, dispatch: Dispatch) => void;
  readonly #queue = pLimit(1);

  /** `send` does nothing for a host that is not connected: its effects stay in the outbox. */
  constructor(engine: Engine, log: Log, send: (hostId: string, dispatch: Dispatch) => void) {
    this.#engine = engine;
    this.#log = log;
    this.#send = send;
    engine.onCommit(({ effects, halted }) => {
      const fresh = effects.map((effect) => ({ ...effect, halted: halted.includes(effect.key) }));
      const older = halted.filter((key) => !effects.some((effect) => effect.key === key));
      // Halts go first, so that a turn is stopped before anything that replaces it begins.
      this.sendAgain(older);
      if (fresh.length > 0) this.#enqueue(() => this.#route(fresh, false));
    });
  }

  /** Sends again all that is still due for these subjects, or for every subject if none is named. */
  resend(hostId: string, subjects?: string[]): void {
    this.#enqueue(async () => this.#route(await readOutbox(this.#engine, { subjects }), true, hostId));
  }

  /** Sends these effects to the hosts that own them now. */
  sendAgain(keys: string[]): void {
    if (keys.length > 0)
      this.#enqueue(async () => this.#route(await readOutbox(this.#engine, { keys }), true));
  }

  idle(): Promise<void> {
    return this.#queue(() => {});
  }

  #enqueue(job: () => Promise<void>): void {
    this.#queue(job).catch((err: unknown) => this.#log.error({ err }, "Effects could not be sent"));
  }

  async #route(effects: Routed[], again: boolean, hostId?: string): Promise<void> {
    if (effects.length === 0) return;
    const subjects = [...new Set(effects.map(({ subject }) => subject))];
    const ownerships = await this.#engine.store.db.claim.findMany({ where: { subject: { in: subjects } } });
    const owners = new Map(ownerships.map((ownership) => [ownership.subject, ownership.hostId]));
    for (const { key, subject, effect, halted, heldBy } of effects) {
      const owner = heldBy ?? owners.get(subject);
      if (owner && (hostId === undefined || hostId === owner))
        this.#send(owner, { key, ...effect, halted, again });
    }
  }
}
