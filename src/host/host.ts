import { sleep } from "../contract/clock.ts";
import type { Dispatch } from "../contract/effects.ts";
import { messageOf, RelayError } from "../contract/errors.ts";
import type { Fact, HostIdentity } from "../contract/facts.ts";
import type { TurnNews } from "../contract/turns.ts";
import type { HostContext } from "./context.ts";
import type { perform } from "./effects.ts";
import { Reporter } from "./reporter.ts";

const REMEMBERED_EFFECTS = 2000;
const FLUSH_PATIENCE_MS = 5000;
const LONGEST_PAUSE_MS = 30_000;
const GOODBYE_PATIENCE_MS = 1500;

/** Loaded with the first effect, so that an OpenCode in which nothing happens pays for none of it. */
const performOnDemand: typeof perform = async (...effect) =>
  (await import("./effects.ts")).perform(...effect);

/** One project in one OpenCode process: it performs the hub's effects and reports facts. */
export class Host {
  hasConnected = false;
  readonly #with: HostContext;
  readonly #identity: HostIdentity;
  readonly #reporter: Reporter;
  readonly #performer: typeof perform;
  readonly #connection = new AbortController();
  readonly #running = new Map<string, { type: string; halt: AbortController; ended: Promise<void> }>();
  readonly #finished = new Set<string>();
  #connected: Promise<void> | undefined;
  /** While it is leaving it takes nothing new, and still tells the news of the turns that it follows. */
  #presence: "present" | "leaving" | "gone" = "present";

  constructor(
    surroundings: HostContext,
    identity: Omit<HostIdentity, "id" | "project">,
    performer = performOnDemand,
  ) {
    this.#performer = performer;
    const { opencode } = surroundings;
    // Once it is leaving, a letter that has not gone out is the next host's to deliver.
    const prompt: typeof opencode.prompt = (...sent) =>
      this.#presence === "present"
        ? opencode.prompt(...sent)
        : Promise.reject(new Error("This host has left."));
    this.#with = { ...surroundings, opencode: { ...opencode, prompt } };
    this.#identity = { ...identity, id: surroundings.hostId, project: surroundings.project };
    this.#reporter = new Reporter(surroundings.hostId, surroundings.hub.call, surroundings.clock);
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
        // A new hub knows only what the host said of itself at first.
        if (this.#presence === "leaving") this.report({ type: "host.retiring" });
        this.#reporter.open();
        resolve();
      });
    });
    return this.#connected;
  }

  report(fact: Fact): void {
    if (this.#presence !== "gone") this.#reporter.report(fact);
  }

  /** So that an operation does not overtake the facts that came before it. */
  flushed(): Promise<void> {
    return this.#reporter.flushed(FLUSH_PATIENCE_MS);
  }

  /** Lets go of all runs. Their effects stay in the hub's outbox for the next host, so none is answered. */
  async leave(): Promise<void> {
    this.#presence = "leaving";
    const running = [...this.#running.values()];
    const chores = running.filter(({ type }) => type !== "session.prompt");
    for (const { halt } of chores) halt.abort();
    if (chores.length < running.length) this.report({ type: "host.retiring" });
    // When only the project is reloaded, turns in worktrees go on, and no other OpenCode could see them.
    void Promise.all(running.map(({ ended }) => ended)).then(() => this.#sayGoodbye());
    // If OpenCode quits before the goodbye, the hub finds its process gone.
    await Promise.race([
      Promise.all(chores.map(({ ended }) => ended)),
      sleep(this.#with.clock, GOODBYE_PATIENCE_MS),
    ]);
    if (this.hasConnected) await this.#reporter.flushed(GOODBYE_PATIENCE_MS);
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
    const ended = this.#performPatiently(dispatch, halt.signal).then((outcome) => {
      this.#running.delete(key);
      this.#remember(key);
      if (this.#presence === "present") this.report(outcome);
    });
    this.#running.set(key, { type, halt, ended });
  }

  /** Some effects call the hub. Its absence is no fault of theirs, and what they asked may even have been done. */
  async #performPatiently(dispatch: Dispatch, signal: AbortSignal): Promise<Fact> {
    let outcome = await this.#perform(dispatch, signal);
    for (
      let pauseMs = 250;
      wasLetDownByHub(dispatch, outcome);
      pauseMs = Math.min(pauseMs * 2, LONGEST_PAUSE_MS)
    ) {
      await sleep(this.#with.clock, pauseMs);
      if (signal.aborted || this.#presence !== "present") break;
      outcome = await this.#perform({ ...dispatch, again: true }, signal);
    }
    return outcome;
  }

  async #perform(dispatch: Dispatch, signal: AbortSignal): Promise<Fact> {
    const { key, type, input, again } = dispatch;
    try {
      const tell = (news: TurnNews): void => this.report({ type: "turn.news", key, news });
      return {
        type: "effect.done",
        key,
        ...(await this.#performer(this.#with, type, input, { key, again, signal, tell })),
      };
    } catch (error) {
      const code = error instanceof RelayError ? error.code : undefined;
      return { type: "effect.failed", key, reason: messageOf(error), code };
    }
  }

  #remember(key: string): void {
    this.#finished.add(key);
    for (const oldest of this.#finished) {
      if (this.#finished.size <= REMEMBERED_EFFECTS) break;
      this.#finished.delete(oldest);
    }
  }
}

function wasLetDownByHub({ type }: Dispatch, outcome: Fact): boolean {
  if (outcome.type !== "effect.failed") return false;
  // Any other effect's storage is the project's, which is for a person to hear of.
  return outcome.code === "HUB_UNAVAILABLE" || (outcome.code === "STORAGE_FAILED" && type === "run.launch");
}
