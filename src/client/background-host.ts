import { once } from "node:events";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { RelayError } from "../contract/errors.ts";
import { type Environment, findHome } from "../contract/home.ts";
import { spawnCommand } from "./hub/launch.ts";

/**
 * Starts an OpenCode for a project that has none open, and passes its ticket to `use`, which gives it runs. It outlives this
 * process, and exits by itself when those runs no longer need it.
 */
export async function withBackgroundHost<Result>(
  env: Environment,
  project: string,
  use: (ticket: string) => Promise<Result>,
): Promise<Result> {
  const child = spawnCommand(findHome(env), env, ["host", project], "pipe");
  const { stdin, stdout, stderr } = child;
  try {
    await once(child, "spawn");
    if (!stdout || !stderr) throw new Error("The background host has no pipes.");
    const errorOutput = text(stderr).catch(() => "");
    for await (const ticket of createInterface(stdout)) return await use(ticket);
    const reason = (await errorOutput).trim() || "OpenCode did not start. Run `team-relay doctor`.";
    throw new RelayError("OPENCODE_FAILED", reason);
  } finally {
    // The end of its input tells it that no further run is coming.
    for (const pipe of [stdin, stdout, stderr]) pipe?.destroy();
    child.unref();
  }
}
