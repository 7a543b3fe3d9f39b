import { findHub, stopHub } from "../../client/hub/discovery.ts";
import { RelayError } from "../../contract/errors.ts";
import { type Environment, findHome } from "../../contract/home.ts";

/** Runs the hub until it is stopped. One that a user starts replaces the one that is running. */
export async function serve(
  env: Environment,
  onDemand: boolean,
  print: (line: string) => void,
): Promise<void> {
  const { startHub } = await import("../../hub.ts");
  const home = findHome(env);
  const running = onDemand ? undefined : await findHub(home);
  if (running) await stopHub(home, running);

  const hub = await startHub(env, { onDemand });
  if (!hub && onDemand) return;
  if (!hub)
    throw new RelayError("CONFLICT", `Another hub is starting in ${home.root}. Try again in a moment.`);

  for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => void hub.stop());
  print(`The hub is listening at ${hub.address.url}. Its token is in ${home.hubFile}.`);
  await hub.stopped;
}
