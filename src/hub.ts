import { chmodSync, mkdirSync, rmSync } from "node:fs";
import { tmpdir, uptime } from "node:os";
import { join } from "node:path";
import { pino } from "pino";
import writeFileAtomic from "write-file-atomic";
import { a2a } from "./a2a/a2a.ts";
import { withBackgroundHost } from "./client/background-host.ts";
import type { HubAddress } from "./client/hub/address.ts";
import { findHub, stopHub } from "./client/hub/discovery.ts";
import { isAlive } from "./client/processes.ts";
import { loadHubSettings } from "./client/settings/load.ts";
import { listWorkflowFiles, readWorkflowFile } from "./client/workflow-files.ts";
import { systemClock } from "./contract/clock.ts";
import type { ConnectCluster } from "./contract/cluster-client.ts";
import { type Environment, findHome } from "./contract/home.ts";
import { isNewer, version } from "./contract/version.ts";
import { newToken } from "./relay/auth/tokens.ts";
import type { Log } from "./relay/engine/engine.ts";
import { countActors } from "./relay/engine/listing.ts";
import { createRelay } from "./relay/relay.ts";
import { logFile } from "./relay/retention/log-file.ts";
import { runReclaiming } from "./relay/retention/reclaiming.ts";
import { runRetention } from "./relay/retention/retention.ts";
import { dashboard } from "./relay/server/dashboard/dashboard.ts";
import type { Machine } from "./relay/server/dashboard/start.ts";
import { listen, whenIdle } from "./relay/server/listening.ts";
import { createServer } from "./relay/server/server.ts";
import { tryLock } from "./relay/store/lock.ts";
import { openStore } from "./relay/store/store.ts";

const IDLE_MS = 10 * 60_000;

const connectCluster: ConnectCluster = async (...cluster) =>
  (await import("./cluster/client.ts")).connectCluster(...cluster);

export interface Hub {
  readonly address: HubAddress;
  /** Resolves once it has stopped: by `stop`, at a client's request, or because it was idle. */
  readonly stopped: Promise<void>;
  stop(): Promise<void>;
}

/** Assembles and starts the hub. Resolves to undefined if another holds the lock. */
export async function startHub(
  env: Environment,
  { onDemand }: { onDemand: boolean },
): Promise<Hub | undefined> {
  const home = findHome(env);
  const settings = loadHubSettings(env);
  mkdirSync(home.logs, { recursive: true, mode: 0o700 });
  chmodSync(home.root, 0o700);
  // The new hub stops the older one, and only now. Otherwise that one's hosts would have time to start an old hub again.
  const running = await findHub(home);
  if (running && isNewer(version, running.version)) await stopHub(home, running);
  const lock = tryLock(home.lock);
  if (!lock) return undefined;

  // These run in reverse order, whether the hub stops or fails to start.
  const opened: (() => unknown)[] = [() => lock.release(), () => rmSync(home.hubFile, { force: true })];
  let markStopped = (): void => {};
  const stopped = new Promise<void>((resolve) => {
    markStopped = resolve;
  });
  async function stop(): Promise<void> {
    const closers = opened.splice(0).reverse();
    for (const close of closers) await close();
    if (closers.length > 0) markStopped();
    return stopped;
  }

  try {
    const log = pino({}, logFile(join(home.logs, "hub.log"), console.error));
    opened.push(logStrayErrors(log));
    const store = await openStore(home.database);
    opened.push(() => store.close());

    const relay = createRelay({ store, clock: systemClock, log, isAlive, connectCluster });
    if (env.TEAM_RELAY_CLUSTER) relay.cluster.join(env.TEAM_RELAY_CLUSTER);
    opened.push(() => relay.stop());

    const token = newToken();
    const app = await createServer({ relay, token, stop }, log);
    opened.push(() => app.close());
    await app.register(a2a, { relay, token, settings });
    await app.register(dashboard, { relay, token, machine: machineOf(env) });
    // Stopped before the server, so that closing the hosts' connections does not mark them as lost.
    opened.push(() => relay.hosts.stop());

    relay.hosts.bootedAt = Date.now() - uptime() * 1000;
    await relay.start();
    opened.push(runReclaiming(relay, { home, temporary: tmpdir() }));
    if (settings.retention !== undefined)
      opened.push(runRetention(relay, { keepMs: settings.retention, runFolders: home.runs }));
    const address = { url: await listen(app, settings, home.portFile), token, pid: process.pid, version };
    await writeFileAtomic(home.hubFile, `${JSON.stringify(address)}\n`, { mode: 0o600 });
    const hasOpenTask = async (): Promise<boolean> =>
      (await countActors(relay.engine, { machine: "task", open: true })) > 0;
    if (onDemand) whenIdle(app, IDLE_MS, hasOpenTask, stop);
    return { address, stopped, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}

function machineOf(env: Environment): Machine {
  return {
    home: findHome(env),
    workflowFiles: { list: (project) => listWorkflowFiles({ env, project }), read: readWorkflowFile },
    withBackgroundHost: (project, use) => withBackgroundHost(env, project, use),
  };
}

/**
 * A stray rejection belongs to one request and has committed nothing, so the hub goes on. After an uncaught
 * exception it dies, and its hosts start another. Returns the function that stops listening.
 */
function logStrayErrors(log: Log): () => void {
  const onRejection = (err: unknown): void =>
    log.error({ err }, "A promise was rejected and nobody handled it");
  const onException = (err: unknown): void => log.error({ err }, "The hub dies of an uncaught exception");
  process.on("unhandledRejection", onRejection).on("uncaughtExceptionMonitor", onException);
  return () => {
    const events: NodeJS.EventEmitter = process;
    events.off("unhandledRejection", onRejection).off("uncaughtExceptionMonitor", onException);
  };
}
