import { setTimeout as delay } from "node:timers/promises";
import { messageOf, RelayError } from "../../contract/errors.ts";
import type { Environment, Home } from "../../contract/home.ts";
import { isNewer, version } from "../../contract/version.ts";
import { isAlive } from "../processes.ts";
import { type HubAddress, readAddress } from "./address.ts";
import { requestJson } from "./http.ts";
import { type Launch, launchHub } from "./launch.ts";

const TIMEOUT_MS = 45_000;
const POLL_MS = 40;
/** Of several hubs that start at once, one survives. It gets this long to answer before we start another. */
const RELAUNCH_MS = 3000;

/** The hub that answers now, if any. */
export async function findHub(home: Home): Promise<HubAddress | undefined> {
  const address = readAddress(home);
  if (!address || !isAlive(address.pid)) return undefined;
  return requestJson(address, "/api/ping", { signal: AbortSignal.timeout(10_000) }).then(
    () => address,
    () => undefined,
  );
}

/** Resolves once the hub has closed its database. */
export async function stopHub(home: Home, hub: HubAddress): Promise<void> {
  // Another client may have asked first.
  await requestJson(hub, "/api/stop", { body: {} }).catch(() => undefined);
  const deadline = Date.now() + TIMEOUT_MS;
  while (readAddress(home)?.pid === hub.pid && isAlive(hub.pid)) {
    if (Date.now() > deadline) {
      throw new RelayError("HUB_UNAVAILABLE", `The hub does not stop. End process ${hub.pid} and try again.`);
    }
    await delay(POLL_MS);
  }
}

/** Finds the hub, and starts one if there is none or only an older one, which it asks to exit. */
export async function ensureHub(home: Home, env: Environment): Promise<HubAddress> {
  const deadline = Date.now() + TIMEOUT_MS;
  let launch: Launch | undefined;
  let launchedAt = 0;
  try {
    while (Date.now() < deadline) {
      const hub = await findHub(home);
      if (hub && !isNewer(version, hub.version)) return await joinCluster(hub, env);

      const failure = launch?.failure();
      if (failure) throw new Error(failure);
      if (!launch || (failure === "" && Date.now() - launchedAt > RELAUNCH_MS)) {
        launch?.finish();
        launch = launchHub(home, env);
        launchedAt = Date.now();
      }
      await delay(POLL_MS);
    }
    throw new Error(`It did not answer within ${TIMEOUT_MS / 1000} s.`);
  } catch (cause) {
    const message = `The Team Relay hub could not start in ${home.root}. ${messageOf(cause)}\nFix that and try again.`;
    throw new RelayError("HUB_UNAVAILABLE", message, { cause });
  } finally {
    launch?.finish();
  }
}

/** The hub may have been started by a process that knew of no cluster. */
async function joinCluster(hub: HubAddress, { TEAM_RELAY_CLUSTER: url }: Environment): Promise<HubAddress> {
  // A hub that does not answer fails the call that follows.
  if (url) await requestJson(hub, "/api/cluster_join", { body: { input: { url } } }).catch(() => undefined);
  return hub;
}
