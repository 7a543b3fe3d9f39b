import { createHash } from "node:crypto";
import { mkdir } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Environment, Home } from "../../contract/home.ts";

/** Holds the sockets of a run's daemons. The path of a socket must be short, so it is not in the relay's home. */
export function daemonsFolder(home: Home, runId: string): string {
  const name = createHash("sha256").update(join(home.runs, runId)).digest("hex").slice(0, 12);
  return join(tmpdir(), `team-relay-${name}`);
}

/**
 * Keeps a worker from starting a daemon that the user would share. What the user started through it would inherit the
 * worker's mark and sandbox, and be ended with the worker's turn.
 */
export async function withOwnDaemons(env: Environment, folder: string): Promise<Environment> {
  // Without the folder, tmux falls back to the user's socket.
  await mkdir(folder, { recursive: true, mode: 0o700 });
  const gradleRegistry = `"-Dorg.gradle.daemon.registry.base=${join(folder, "gradle")}"`;
  return {
    ...withOwnProcessManagers(env, folder),
    GRADLE_OPTS: [env.GRADLE_OPTS, gradleRegistry].filter(Boolean).join(" "),
    SCCACHE_SERVER_UDS: join(folder, "sccache.sock"),
    // Two servers must not share a cache on disk.
    SCCACHE_DIR: join(folder, "sccache"),
    MSBUILDDISABLENODEREUSE: "1",
  };
}

/** The daemons among those that run the user's own programs. The folder must exist. */
export function withOwnProcessManagers(env: Environment, folder: string): Environment {
  const { TMUX: _server, TMUX_PANE: _pane, STY: _screen, ...rest } = env;
  return { ...rest, TMUX_TMPDIR: folder, SCREENDIR: join(folder, "screen"), PM2_HOME: join(folder, "pm2") };
}
