import { hostname } from "node:os";
import { parseAddress } from "../../cluster/address.ts";
import { Clone } from "../../cluster/worker/clone.ts";
import { ClusterMember } from "../../cluster/worker/worker.ts";
import { type Environment, findHome } from "../../contract/home.ts";
import { listed } from "../../contract/text.ts";
import { type Context, hubOf } from "../context.ts";
import { withHost } from "../opencode/host.ts";
import { findProgram } from "../opencode/identify.ts";
import { type Machine, runnerOn } from "../worker/runner.ts";

export interface WorkerFlags {
  readonly repo: readonly string[];
  readonly concurrency: number;
  readonly name?: string;
  readonly auto?: boolean;
  /** In seconds. */
  readonly lock: number;
  readonly grace: number;
}

/** Takes runs from the cluster until a signal comes. A second signal ends the grace period. */
export async function worker(context: Context, flags: WorkerFlags, hostsIn = openCodesIn): Promise<void> {
  const { cwd, out } = context;
  const { repo, concurrency, name = hostname(), auto = false, lock, grace } = flags;
  // Nothing that this process starts gets the database's password.
  const { TEAM_RELAY_CLUSTER: url, ...env } = context.env;
  const address = parseAddress(url);
  // Beside the relay's home, since a run's commands cannot see into that.
  const root = `${findHome(env).root}-clones`;
  const given = repo.map((each) => new Clone(each, { root, cwd, env }));
  const clones = [...new Map(given.map((clone) => [clone.name, clone])).values()];

  const hub = hubOf({ env, cwd });
  const runner = runnerOn({ hub, auto, withHost: await hostsIn(env) });
  await hub.call("run_list", { limit: 0 });
  const log = out.text;
  const stopping = new AbortController();
  const first = nextSignal().then(() => stopping.abort());
  const options = { address, name, clones, concurrency, lockMs: lock * 1000, runner, log };
  const member = await ClusterMember.join(options, stopping.signal).catch((error: unknown) => {
    if (!stopping.signal.aborted) throw error;
  });
  if (!member) return;
  log(
    `${name} takes runs of ${listed(clones.map((clone) => clone.name))} from ${address.name}, ${concurrency} at a time.`,
  );

  await first;
  log(`Stopping. A run that is not over in ${grace} s goes back to the cluster.`);
  const graceOver = new AbortController();
  const timer = setTimeout(() => graceOver.abort(), grace * 1000);
  void nextSignal().then(() => graceOver.abort());
  await member.leave(graceOver.signal);
  clearTimeout(timer);
}

async function openCodesIn(env: Environment): Promise<Machine["withHost"]> {
  const program = await findProgram(env);
  return (directory, signal, use) => withHost(program, { env, directory, signal }, use);
}

/** The listeners stay, so that no later signal ends the process halfway. */
function nextSignal(): Promise<void> {
  return new Promise((resolve) => {
    for (const signal of ["SIGTERM", "SIGINT", "SIGHUP"]) process.on(signal, () => resolve());
  });
}
