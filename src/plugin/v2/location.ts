import { sleep, systemClock } from "../../contract/clock.ts";
import type { EffectInput } from "../../contract/effects.ts";
import { RelayError } from "../../contract/errors.ts";
import type { Context } from "./api.ts";

const RELOAD_PATIENCE_MS = 30_000;

/** What one `setup` got from OpenCode. It works until its cleanup. */
export interface Loaded {
  readonly context: Context;
  toast(toast: EffectInput<"toast.show">): Promise<void>;
}

/**
 * A directory in OpenCode 2, across the times that it is unloaded. OpenCode unloads one that is idle, also while its
 * workers are busy in their worktrees or wait out a usage limit, so the relay loads it again when it has work there.
 */
export class Location {
  /** Fires when the directory could not be loaded with the plugin in it, before the call that needed it rejects. */
  onLost = (): void => {};
  #latest: Loaded;
  #isLoaded = true;
  #reloading: Promise<void> | undefined;
  #announce = (): void => {};

  constructor(loaded: Loaded) {
    this.#latest = loaded;
  }

  attach(loaded: Loaded): void {
    this.#latest = loaded;
    this.#isLoaded = true;
    this.#announce();
  }

  detach(loaded: Loaded): void {
    if (this.#latest === loaded) this.#isLoaded = false;
  }

  get isLoaded(): boolean {
    return this.#isLoaded;
  }

  async load(): Promise<Loaded> {
    if (!this.#isLoaded) {
      this.#reloading ??= this.#reload().finally(() => {
        this.#reloading = undefined;
      });
      await this.#reloading;
    }
    return this.#latest;
  }

  async #reload(): Promise<void> {
    const { agent, location } = this.#latest.context;
    const attached = new Promise<void>((resolve) => {
      this.#announce = resolve;
    });
    // A question about another directory loads that one. The slash makes the old context take its own for another.
    agent.list({ location: { directory: `${location.directory}/` } }).catch(() => undefined);
    await Promise.race([attached, sleep(systemClock, RELOAD_PATIENCE_MS)]);
    if (this.#isLoaded) return;
    this.onLost();
    throw new RelayError("OPENCODE_FAILED", `OpenCode no longer loads Team Relay in ${location.directory}.`);
  }
}
