import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { onExit } from "signal-exit";
import type { Sandbox } from "../../src/cli/demo/sandbox.ts";
import { openCodeClient } from "../../src/cli/opencode/client.ts";
import { findOpenCode } from "../../src/cli/opencode/find.ts";
import { adapterV2 } from "../../src/cli/opencode/v2/adapter.ts";
import { type Environment, openCodeConfigFolder } from "../../src/contract/home.ts";
import { eventually } from "./eventually.ts";
import { freePort, kill, processesOf } from "./processes.ts";

const STOP_TIMEOUT_MS = 10_000;

const registrationFile = (env: Environment) => join(env.XDG_STATE_HOME, "opencode", "service.json");

function readRegistration(env: Environment) {
  const file = registrationFile(env);
  return existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : undefined;
}

/** Keeps a service of this sandbox, whoever starts it, off the port that the user's own service has. */
export async function assignServicePort(env: Environment) {
  writeFileSync(join(openCodeConfigFolder(env), "service.json"), JSON.stringify({ port: await freePort() }));
}

/** Runs OpenCode 2's background service as its TUI would, and gives it the shape of `startOpenCode`'s result. */
export async function startService({ root, env }: Sandbox) {
  // A TUI starts a service of its own as soon as it loses one.
  await killServices(env);
  await assignServicePort(env);
  const child = spawn(findOpenCode(env), ["serve", "--service"], { cwd: root, env, stdio: "ignore" });
  const exited = once(child, "exit").finally(onExit(() => void child.kill("SIGKILL")));
  const client = await eventually(
    async () => {
      const { url, password } = readRegistration(env);
      const connected = openCodeClient({ url, dialect: adapterV2, username: "opencode", password });
      await connected.request("GET", "/api/session/active");
      return { ...connected, url };
    },
    { what: "the background service to answer", timeout: 90_000 },
  );

  async function stop() {
    child.kill();
    const timer = setTimeout(() => child.kill("SIGKILL"), STOP_TIMEOUT_MS);
    await exited;
    clearTimeout(timer);
  }
  return { ...client, major: 2, pid: child.pid, exited, stop };
}

/** Ends the services of this sandbox, also one that a TUI or a command has started. */
export async function killServices(env: Environment) {
  for (const pid of processesOf(env, "--service")) await kill(pid);
  rmSync(registrationFile(env), { force: true });
}
