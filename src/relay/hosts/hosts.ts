import type { Clock } from "../../contract/clock.ts";
import type { Dispatch, EffectInput, EffectResult, EffectType } from "../../contract/effects.ts";
import { RelayError } from "../../contract/errors.ts";
import type { HostIdentity } from "../../contract/host-events.ts";
import type { Engine, Log } from "../engine/engine.ts";
import { releaseEffects } from "../engine/outbox.ts";
import type { Transaction } from "../engine/transaction.ts";
import { type AbsentHost, watchAbsent } from "./absences.ts";
import { adopt, findOrphans, type IsGone, markLost } from "./adoption.ts";
import { Dispatcher } from "./dispatcher.ts";
import { type Outcome, parseOutcome } from "./outcome.ts";

const AFTER_FAILURE_MS = 5000;
const TICKET_PATIENCE_MS = 60_000;

/**
 * A request to create a run may arrive after its host has left or died. A later landing has a run that ended long
 * ago remove its worktrees, and the summary of a queue goes to the chats of such runs.
 */
const MAY_FIND_HOST_GONE = ["run.created", "later_landing.changed", "queue.summarized"];

interface Connection {
  identity: HostIdentity;
  send(dispatch: Dispatch): void;
  directCalls: Map<string, (outcome: Outcome) => void>;
}

interface Dependencies {
  engine: Engine;
  clock: Clock;
  log: Log;
  isAlive(pid: number): boolean;
}

/** The hosts that are connected now, and the passing of runs from those that are gone to those that are not. */
export class Hosts {
  readonly dispatcher: Dispatcher;
  /** When the machine was started, if that is known. Set it before `start`. */
  bootedAt = 0;
  readonly #with: Dependencies;
  readonly #connections = new Map<string, Connection>();
  readonly #arrivals = new Set<(host: HostIdentity) => void>();
  readonly #reassigners: ((tx: Transaction, isGone: IsGone) => Promise<void>)[] = [];
  readonly #gone = new Set<string>();
  readonly #left = new Set<string>();
  #directCallCount = 0;
  #stopped = false;

  constructor(dependencies: Dependencies) {
    this.#with = dependencies;
    const { engine, log } = dependencies;
    this.dispatcher = new Dispatcher(engine, log, (hostId, dispatch) =>
      this.#connections.get(hostId)?.send(dispatch),
    );
    engine.onCommit(({ entries }) => {
      if (entries.some(({ type }) => MAY_FIND_HOST_GONE.includes(type))) this.#reassignSoon();
    });
  }

  /** Finds out what became of the hosts while no hub was running. */
  async start(): Promise<void> {
    await this.reassign();
    const hosts = await this.#with.engine.store.db.host.findMany({ where: { released: false } });
    for (const { id, pid, seenAt } of hosts) this.#watch({ id, pid, predatesBoot: seenAt < this.bootedAt });
  }

  stop(): void {
    this.#stopped = true;
  }

  /** Sends the host all that is due from it, now and from here on. Returns the function to call when it hangs up. */
  async connect(identity: HostIdentity, send: (dispatch: Dispatch) => void): Promise<() => void> {
    const { id, project, pid } = identity;
    await this.#with.engine.transact(async ({ insert, update, now: seenAt }) => {
      const known = await update("host", { id }, { seenAt, released: false });
      if (known === 0) await insert("host", { id, project, pid, seenAt });
    });
    // Its `host.leaving` arrived before its request to connect.
    if (this.#left.has(id)) return this.release(id).then(() => () => {});
    // A host may notice a broken stream before the hub does, and what was on that stream is lost.
    const earlier = this.#connections.get(id);
    if (earlier) this.#forget(earlier);
    const connection = { identity, send, directCalls: new Map() };
    this.#connections.set(id, connection);
    this.dispatcher.resend(id);
    await this.reassign().catch((error: unknown) => {
      this.#disconnect(connection);
      throw error;
    });
    for (const arrival of this.#arrivals) arrival(identity);
    return () => this.#disconnect(connection);
  }

  connected(): HostIdentity[] {
    return [...this.#connections.values()].map(({ identity }) => identity);
  }

  /** A connected host of the project that takes runs. A one-shot `opencode run` takes none. */
  openIn(project: string): HostIdentity | undefined {
    return this.connected().find((host) => host.adopts && host.project === project);
  }

  isConnected(hostId: string | undefined): boolean {
    return hostId !== undefined && this.#connections.has(hostId);
  }

  /** Whether its work may have passed to another host, so that a late report of it no longer counts. */
  isGone(hostId: string): boolean {
    return this.#gone.has(hostId) && !this.isConnected(hostId);
  }

  /** Returns the function that stops listening. */
  onArrival(listener: (host: HostIdentity) => void): () => void {
    this.#arrivals.add(listener);
    return () => this.#arrivals.delete(listener);
  }

  /** Lets a listener reassign other work than runs, in the same transaction. */
  onReassign(listener: (tx: Transaction, isGone: IsGone) => Promise<void>): void {
    this.#reassigners.push(listener);
  }

  /** Waits for the host in the OpenCode that was started with this ticket. */
  async withTicket(ticket: string): Promise<HostIdentity> {
    const present = this.connected().find((host) => host.ticket === ticket);
    if (present) return present;
    return new Promise((resolve, reject) => {
      const stopListening = this.onArrival((host) => {
        if (host.ticket !== ticket) return;
        stopListening();
        cancel();
        resolve(host);
      });
      const cancel = this.#with.clock.after(TICKET_PATIENCE_MS, () => {
        stopListening();
        reject(
          new RelayError(
            "OPENCODE_FAILED",
            "OpenCode started but did not load the plugin. Run `team-relay doctor`.",
          ),
        );
      });
    });
  }

  /** Has a host execute an effect for a caller who waits for it. Unlike an actor's, it is not stored or repeated. */
  directCall<Type extends EffectType>(
    hostId: string,
    type: Type,
    input: EffectInput<Type>,
  ): Promise<EffectResult<Type>> {
    return new Promise((resolve, reject) => {
      const connection = this.#connections.get(hostId);
      if (!connection)
        return reject(new RelayError("OPENCODE_FAILED", "That OpenCode has closed. Try again."));
      const key = `direct-${this.#with.clock.now()}#${++this.#directCallCount}`;
      connection.directCalls.set(key, (outcome) => {
        if (outcome.type === "effect.done") resolve(outcome.result as EffectResult<Type>);
        else reject(new RelayError(outcome.code ?? "OPENCODE_FAILED", outcome.reason));
      });
      connection.send({ key, type, input, halted: false, again: false });
    });
  }

  /** False if the outcome is not a direct call's. */
  finishDirectCall(hostId: string, outcome: Outcome): boolean {
    const directCalls = this.#connections.get(hostId)?.directCalls;
    directCalls?.get(outcome.key)?.(parseOutcome(outcome));
    return directCalls?.delete(outcome.key) ?? false;
  }

  retire(hostId: string): void {
    const connection = this.#connections.get(hostId);
    if (connection) connection.identity = { ...connection.identity, adopts: false };
  }

  /** Takes all work from a host that has left, though its process may live on. */
  async release(hostId: string): Promise<void> {
    this.#left.add(hostId);
    await this.#with.engine.transact((tx) => this.#markReleased(tx, hostId, tx.now));
    const connection = this.#connections.get(hostId);
    if (connection) this.#forget(connection);
    await this.reassign();
  }

  /** Gives each run whose host is gone to a host of its project that adopts, or to the one that asks for it. */
  async reassign(requested?: { runIds: string[]; successor: HostIdentity }): Promise<void> {
    const isGone: IsGone = ({ id, pid, released }) => {
      if (released || (!this.isConnected(id) && !this.#with.isAlive(pid))) this.#gone.add(id);
      else this.#gone.delete(id);
      return this.#gone.has(id);
    };
    await this.#with.engine.transact(async (tx) => {
      for (const found of await findOrphans(tx, isGone)) {
        const orphan = await markLost(tx, found, this.bootedAt);
        const candidates = requested?.runIds.includes(orphan.runId)
          ? [requested.successor]
          : this.connected().filter(({ adopts }) => adopts);
        const successor = candidates.find(
          ({ id, project }) => project === orphan.project && id !== orphan.hostId,
        );
        if (!successor) continue;
        const subjects = await adopt(tx, orphan, successor);
        tx.afterCommit(() => this.dispatcher.resend(successor.id, subjects));
      }
      for (const reassigner of this.#reassigners) await reassigner(tx, isGone);
    });
  }

  async #markReleased(tx: Transaction, id: string, seenAt?: number): Promise<void> {
    await tx.update("host", { id }, { released: true, seenAt });
    const held = await releaseEffects(tx, id);
    tx.afterCommit(() => this.dispatcher.sendAgain(held));
  }

  #reassignSoon(): void {
    this.reassign().catch((err: unknown) => {
      this.#with.log.error({ err }, "Runs could not be reassigned");
      this.#with.clock.after(AFTER_FAILURE_MS, () => this.#stopped || this.#reassignSoon());
    });
  }

  #forget({ identity, directCalls }: Connection): void {
    this.#connections.delete(identity.id);
    const reason = "The connection to OpenCode ended before it had answered. Try again.";
    for (const [key, finish] of directCalls) finish({ type: "effect.failed", key, reason });
  }

  #disconnect(connection: Connection): void {
    const { id, pid } = connection.identity;
    if (this.#stopped || this.#connections.get(id) !== connection) return;
    this.#forget(connection);
    this.#with.engine
      .transact((tx) => tx.update("host", { id }, { seenAt: tx.now }))
      .catch((err: unknown) => this.#with.log.error({ err }, "A host's absence could not be recorded"));
    this.#watch({ id, pid, predatesBoot: false });
  }

  #watch(host: AbsentHost): void {
    const { clock, engine, isAlive, log } = this.#with;
    const markDead = async (id: string): Promise<void> => {
      try {
        // Its pid may be given to another process later, so the death is written down.
        await engine.transact((tx) => this.#markReleased(tx, id));
        await this.reassign();
      } catch (err) {
        log.error({ err }, "A host's death could not be recorded");
        throw err;
      }
    };
    const isMissed = (id: string): boolean => !this.#stopped && !this.isConnected(id);
    watchAbsent({ clock, isAlive, isMissed, markDead }, host);
  }
}
