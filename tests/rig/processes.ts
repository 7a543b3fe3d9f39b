import { execFile } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:net";
import { type Environment, findHome } from "../../src/contract/home.ts";
import { eventually } from "./eventually.ts";

export function isAlive(pid: number) {
  try {
    process.kill(pid, 0);
    // In a container nobody may reap an orphan, and a zombie still takes signals.
    return process.platform !== "linux" || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}

export async function kill(pid: number) {
  try {
    process.kill(pid, "SIGKILL");
  } catch {
    return;
  }
  await eventually(() => !isAlive(pid), { what: `process ${pid} to end` });
}

/** What `hub.json` says, if there is one. */
export function readHub(env: Environment) {
  const { hubFile } = findHome(env);
  return existsSync(hubFile) ? JSON.parse(readFileSync(hubFile, "utf8")) : undefined;
}

/** The processes of this sandbox that have that argument, also those that are still starting. Linux only. */
export function processesOf(env: Environment, argument: string) {
  const wordsOf = (pid: string, file: string) => readFileSync(`/proc/${pid}/${file}`, "utf8").split("\0");
  const isOurs = (pid: string) => {
    try {
      return (
        wordsOf(pid, "cmdline").includes(argument) &&
        wordsOf(pid, "environ").includes(`TEAM_RELAY_HOME=${findHome(env).root}`)
      );
    } catch {
      return false;
    }
  };
  return process.platform === "linux" ? readdirSync("/proc").filter(isOurs).map(Number) : [];
}

/** A loopback port on which nothing listens. */
export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

/** Resolves with `{code, stdout, stderr}` whatever the code. `child` is there for signals. */
export function runNode(args: string[], options: { cwd: string; env: Environment; input?: string }) {
  let child: ReturnType<typeof execFile>;
  const result = new Promise<{ code: number | null; stdout: string; stderr: string }>((resolve) => {
    child = execFile(process.execPath, args, { ...options, maxBuffer: Infinity }, (_error, stdout, stderr) =>
      resolve({ code: child.exitCode, stdout, stderr }),
    );
  });
  child.stdin.end(options.input);
  return Object.assign(result, { child });
}
