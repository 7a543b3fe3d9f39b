import { setTimeout as delay } from "node:timers/promises";
import { type HubAddress, readAddress } from "../../client/hub/address.ts";
import { readEvents, requestJson } from "../../client/hub/http.ts";
import { isAlive } from "../../client/processes.ts";
import { RelayError, unlessNotFound } from "../../contract/errors.ts";
import type { Home } from "../../contract/home.ts";
import type { Call } from "../../contract/operations/index.ts";
import type { RunStatus } from "../../contract/status.ts";

const LOOK_AGAIN_MS = 1000;
const BETWEEN_READS_MS = 250;

export interface Sighting {
  runs: RunStatus[];
  /** False while the hub is away. The runs are then as they were last seen. */
  isLive: boolean;
}

/** Reports a session's runs as they change, until `signal` aborts. It waits for a hub, and never starts one. */
export async function watchRuns(
  home: Home,
  sessionID: string,
  signal: AbortSignal,
  report: (sighting: Sighting) => void,
): Promise<void> {
  let runs: RunStatus[] = [];
  let isDue = false;
  let isReading = false;

  function show(isLive: boolean): void {
    if (!signal.aborted) report({ runs, isLive });
  }

  async function refresh(): Promise<void> {
    isDue = true;
    if (isReading) return;
    isReading = true;
    while (isDue && !signal.aborted) {
      isDue = false;
      const found = await runsOf(home, sessionID).catch(() => undefined);
      runs = found ?? runs;
      show(found !== undefined);
      await delay(BETWEEN_READS_MS);
    }
    isReading = false;
  }

  while (!signal.aborted) {
    const hub = liveHub(home);
    if (hub) {
      await readEvents(hub, "/api/changes", signal, () => void refresh()).catch(() => undefined);
      show(false);
    }
    await delay(LOOK_AGAIN_MS, undefined, { signal }).catch(() => undefined);
  }
}

/** The runs that the session is part of and that are going, or else its latest. */
export async function runsOf(home: Home, sessionID: string): Promise<RunStatus[]> {
  const hub = liveHub(home);
  if (!hub)
    throw new RelayError("HUB_UNAVAILABLE", "The Team Relay hub is not running. /team <task> starts it.");
  const call = ((name, input, caller) =>
    requestJson(hub, `/api/${name}`, { body: { input, caller } })) as Call;
  const caller = { as: "person", sessionID } as const;

  const { parts } = await call("session_parts", { sessionID }, caller);
  const named = parts.length > 0 ? parts.map(({ runId }) => ({ runId })) : [{}];
  const statuses = Promise.all(named.map((which) => call("team_status", which, caller)));
  return (await statuses.catch(unlessNotFound)) ?? [];
}

function liveHub(home: Home): HubAddress | undefined {
  const address = readAddress(home);
  return address && isAlive(address.pid) ? address : undefined;
}
