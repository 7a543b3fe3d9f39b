import { setTimeout as delay } from "node:timers/promises";
import { messageOf, RelayError } from "../../contract/errors.ts";
import { type Environment, findHome } from "../../contract/home.ts";
import type { Call } from "../../contract/operations/index.ts";
import type { Caller } from "../../contract/operations/operation.ts";
import type { HubAddress } from "./address.ts";
import { ensureHub } from "./discovery.ts";
import { readEvents, requestJson } from "./http.ts";

const LONGEST_PAUSE_MS = 60_000;

export interface HubClient {
  /** Starts the hub if need be. */
  call: Call;
  /** Starts the hub if need be, or rejects with the reason why it cannot start. */
  reach(): Promise<void>;
  /**
   * Follows a stream of events until `signal` aborts, through restarts of the hub. Each connection begins
   * with a `ready` event. Never rejects.
   */
  follow(path: string, signal: AbortSignal, onEvent: (event: string, data: unknown) => void): Promise<void>;
}

export function createHubClient(env: Environment): HubClient {
  const home = findHome(env);
  let address: Promise<HubAddress> | undefined;
  /** Ends a stream's pause between two attempts, once the hub is known to be back. */
  let wake = new AbortController();

  async function withHub<Result>(use: (hub: HubAddress) => Promise<Result>): Promise<Result> {
    address ??= ensureHub(home, env);
    const used = address;
    try {
      return await use(await used);
    } catch (error) {
      if (!wasAnswered(error) && address === used) address = undefined;
      throw error;
    }
  }

  const call = async (name: string, input: unknown, caller: Caller): Promise<unknown> => {
    // The hub may have died after it committed the call. Under the same id, it does not execute the call twice.
    const body = { input, caller: { callId: crypto.randomUUID(), ...caller } };
    let reached = false;
    const send = (hub: HubAddress): Promise<unknown> => {
      reached = true;
      wake.abort();
      return requestJson(hub, `/api/${name}`, { body });
    };
    try {
      return await withHub(send).catch((error: unknown) => {
        if (wasAnswered(error) || !reached) throw error;
        return withHub(send);
      });
    } catch (cause) {
      if (cause instanceof RelayError) throw cause;
      const message = `The Team Relay hub does not answer (${messageOf(cause)}). Try again, or run \`team-relay doctor\`.`;
      throw new RelayError("HUB_UNAVAILABLE", message, { cause });
    }
  };

  return {
    call: call as Call,
    reach: () => withHub(async () => wake.abort()),
    async follow(path, signal, onEvent) {
      let pause = 0;
      const listen = async (hub: HubAddress): Promise<never> => {
        await readEvents(hub, path, signal, (event, data) => {
          pause = 0;
          onEvent(event, data);
        });
        throw new Error("The hub ended the stream.");
      };
      while (!signal.aborted) {
        await withHub(listen).catch(() => undefined);
        pause = Math.min(pause * 4 || 200, LONGEST_PAUSE_MS);
        wake = new AbortController();
        await delay(pause, undefined, { signal: AbortSignal.any([signal, wake.signal]) }).catch(
          () => undefined,
        );
      }
    },
  };
}

/** Whether a live hub refused the request, as opposed to there being no hub at that address any more. */
function wasAnswered(error: unknown): boolean {
  return error instanceof RelayError && error.code !== "HUB_UNAVAILABLE" && error.code !== "UNAUTHORIZED";
}
