import { LRUCache } from "lru-cache";
import { sleep } from "../contract/clock.ts";
import type { Dispatch } from "../contract/effects.ts";
import { messageOf, RelayError } from "../contract/errors.ts";
import type { HostEvent, HostIdentity } from "../contract/host-events.ts";
import type { TurnProgress } from "../contract/turns.ts";
import type { HostContext } from "./context.ts";
import type { execute } from "./effects.ts";
import { HOST_IS_LEAVING } from "./leaving.ts";
import { Reporter } from "./reporter.ts";
import type { Runtime } from "./runtime.ts";

const REMEMBERED_EFFECTS = 2000;
const FLUSH_TIMEOUT_MS = 5000;
const LONGEST_PAUSE_MS = 30_000;
const GOODBYE_TIMEOUT_MS = 1500;

/** Loaded with the first effect, so that an OpenCode in which nothing happens pays for none of it. */
const executeOnDemand: typeof execute = async (...effect) =>
  (await import("./effects.ts")).execute(...effect);

/** One project in one process of the runtime: it executes the hub's effects and reports events. */
export class Host {
  hasConnected = false;
  readonly #with: HostContext;
  readonly #identity: HostIdentity;
  readonly #reporter: Reporter;
  readonly #executor: typeof execute;
  readonly #connection = new AbortController();
  readonly #running = new Map<string, { type: string; halt: AbortController; ended: Promise<void> }>();
  readonly #finished = new LRUCache<string, true>({ max: REMEMBERED_EFFECTS });
  #connected: Promise<void> | undefined;
  /** While it is leaving, it accepts no new effect, but still reports the progress of the turns that are running. */
  #presence: "present" | "leaving" | "gone" = "present";

  constructor(
    context: HostContext,
    identity: Omit<HostIdentity, "id" | "project">,
    executor = executeOnDemand,
  ) {
    this.#executor = executor;
    const { runtime } = context;
    // Once it is leaving, a prompt that has not gone out is the next host's to deliver.
    const whilePresent =
      (send: "prompt" | "postNotice"): Runtime["prompt"] =>
      (...sent) =>
        this.#presence === "present"
          ? runtime[send](...sent)
          : Promise.reject(new Error("This host has left."));
    this.#with = {
      ...context,
      runtime: { ...runtime, prompt: whilePresent("prompt"), postNotice: whilePresent("postNotice") },
    };
    this.#identity = { ...identity, id: context.hostId, project: context.project };
    this.#reporter = new Reporter(context.hostId, context.hub.call, context.clock, {
      onHalted: (key) => this.#running.get(key)?.halt.abort(),
      // The hub's own toasts go through the outbox that it cannot write.
      onStorageError: (message) => void runtime.toast({ message, variant: "error" }).catch(() => undefined),
    });
  }

  /** Connects in the background, and again whenever the hub goes away. Resolves when it first has. */
  connect(): Promise<void> {
    this.#connected ??= new Promise((resolve) => {
      const fields = Object.entries(this.#identity).filter(([, value]) => value !== undefined);
      const query = new URLSearchParams(
        fields.map(([name, value]): [string, string] => [name, String(value)]),
      );
      void this.#with.hub.follow(`/api/effects?${query}`, this.#connection.signal, (event, data) => {
        if (event === "effect") this.#take(data as Dispatch);
        if (event !== "ready") return;
        this.hasConnected = true;
        // A new hub has only the host's identity, and must be told again that it is leaving.
        if (this.#presence === "leaving") this.report({ type: "host.retiring" });
        this.#reporter.open();
        resolve();
      });
    });
    return this.#connected;
  }

  report(event: HostEvent): void {
    if (this.#presence !== "gone") this.#reporter.report(event);
  }

  /** Await this before an operation, so that it does not overtake the events that came before it. */
  flushed(): Promise<void> {
    return this.#reporter.flushed(FLUSH_TIMEOUT_MS);
  }

  /** Releases all runs. Their effects stay in the hub's outbox for the next host, so none is answered. */
  async leave(): Promise<void> {
    this.#presence = "leaving";
    const running = [...this.#running.values()];
    const stoppable = running.filter(({ type }) => type !== "session.prompt");
    for (const { halt } of stoppable) halt.abort(HOST_IS_LEAVING);
    if (stoppable.length < running.length) this.report({ type: "host.retiring" });
    // When only the project is reloaded, turns in worktrees go on, and no other OpenCode could see them.
    void Promise.all(running.map(({ ended }) => ended)).then(() => this.#sayGoodbye());
    // If OpenCode quits before the goodbye, the hub finds its process gone.
    await Promise.race([
      Promise.all(stoppable.map(({ ended }) => ended)),
      sleep(this.#with.clock, GOODBYE_TIMEOUT_MS),
    ]);
    if (this.hasConnected) await this.#reporter.flushed(GOODBYE_TIMEOUT_MS);
  }

  /** After a reload the process lives on, so nothing but this frees its runs. The reporter keeps trying. */
  #sayGoodbye(): void {
    this.report({ type: "host.leaving" });
    this.#presence = "gone";
    // The hub may have given it runs although its greeting has not arrived.
    if (this.#connected) this.#reporter.open();
    this.#connection.abort();
  }

  #take(dispatch: Dispatch): void {
    const { key, type, halted } = dispatch;
    if (this.#finished.has(key)) return;
    const known = this.#running.get(key);
    const halt = known?.halt ?? new AbortController();
    if (halted) halt.abort();
    if (known || this.#presence !== "present") return;
    const ended = this.#executeUntilHubAnswers(dispatch, halt.signal).then((outcome) => {
      this.#running.delete(key);
      this.#finished.set(key, true);
      if (this.#presence === "present") this.report(outcome);
    });
    this.#running.set(key, { type, halt, ended });
  }

  /** Some effects call the hub. If it is away, they are repeated and do not fail: the call may even have been committed. */
  async #executeUntilHubAnswers(dispatch: Dispatch, signal: AbortSignal): Promise<HostEvent> {
    let outcome = await this.#execute(dispatch, signal);
    for (
      let pauseMs = 250;
      failedForLackOfHub(dispatch, outcome);
      pauseMs = Math.min(pauseMs * 2, LONGEST_PAUSE_MS)
    ) {
      await sleep(this.#with.clock, pauseMs);
      if (signal.aborted || this.#presence !== "present") break;
      outcome = await this.#execute({ ...dispatch, again: true }, signal);
    }
    return outcome;
  }

  async #execute(dispatch: Dispatch, signal: AbortSignal): Promise<HostEvent> {
    const { key, type, input, again } = dispatch;
    try {
      const tell = (progress: TurnProgress): void => this.report({ type: "turn.news", key, news: progress });
      const committed = (): Promise<void> => this.#reporter.committed();
      return {
        type: "effect.done",
        key,
        ...(await this.#executor(this.#with, type, input, { key, again, signal, tell, committed })),
      };
    } catch (error) {
      const code = error instanceof RelayError ? error.code : undefined;
      return { type: "effect.failed", key, reason: messageOf(error), code };
    }
  }
}

function failedForLackOfHub({ type }: Dispatch, outcome: HostEvent): boolean {
  if (outcome.type !== "effect.failed") return false;
  // For any other effect, STORAGE_FAILED is about the project's disk, and the user must be told.
  return outcome.code === "HUB_UNAVAILABLE" || (outcome.code === "STORAGE_FAILED" && type === "run.launch");
}
