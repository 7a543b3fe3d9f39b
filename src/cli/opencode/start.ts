import { type ChildProcess, spawnSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { setTimeout as delay } from "node:timers/promises";
import { stripVTControlCharacters } from "node:util";
import spawn from "cross-spawn";
import { onExit } from "signal-exit";
import type { Major } from "../../client/opencode-versions.ts";
import { messageOf, RelayError } from "../../contract/errors.ts";
import type { Environment } from "../../contract/home.ts";
import type { OpenRequest, RequestName } from "./adapter.ts";
import { type OpenCodeClient, openCodeClient } from "./client.ts";
import { adapters, identifyOpenCode } from "./identify.ts";

export interface StartOptions {
  readonly executable: string;
  /** The executable's major version. Without it, the executable is asked first. */
  readonly major?: Major;
  readonly directory: string;
  readonly env: Environment;
  /** How long OpenCode gets to start listening, in milliseconds. */
  readonly startTimeout?: number;
  /** How long each graceful step of `stop` may take, in milliseconds. */
  readonly stopTimeout?: number;
}

export interface Exit {
  readonly code: number | null;
  readonly signal: NodeJS.Signals | null;
}

export interface OpenCode extends OpenCodeClient {
  readonly major: Major;
  readonly url: string;
  readonly pid: number;
  findRequest(wanted: RequestName): Promise<OpenRequest | undefined>;
  /** Resolves when the process has ended, for whatever reason. Never rejects. */
  readonly exited: Promise<Exit>;
  /** Lets OpenCode end its turns, shells and plugins, then ends it and what is left. Safe to call again. */
  stop(): Promise<void>;
}

const windows = process.platform === "win32";
const KEPT_OUTPUT_LENGTH = 2_000;

/** Runs `opencode serve` on a free loopback port, behind a password that only the returned client knows. */
export async function startOpenCode(options: StartOptions): Promise<OpenCode> {
  const { executable, directory, env, startTimeout = 90_000, stopTimeout = 10_000 } = options;
  const major = options.major ?? (await identifyOpenCode(executable, env)).major;
  const adapter = adapters[major];
  const login = { username: "opencode", password: randomBytes(24).toString("base64url") };
  const child = spawn(executable, adapter.serveArguments, {
    cwd: directory,
    env: {
      ...env,
      // With this set, OpenCode's executable acts as plain Bun.
      BUN_BE_BUN: undefined,
      // OpenCode trusts PWD over its working directory.
      PWD: directory,
      ...adapter.loginEnvironment(login),
    },
    stdio: "pipe",
    // A process group of its own can be ended as one, and leaves Ctrl-C for the caller to handle.
    detached: !windows,
    windowsHide: true,
  });
  const exited = superviseExit(child);

  let url: string;
  try {
    url = await announcedUrl(child, startTimeout);
  } catch (cause) {
    endTree(child);
    await exited;
    const advice = `Run \`opencode serve\` in ${directory} to see why.`;
    throw new RelayError(
      "OPENCODE_FAILED",
      `OpenCode (${executable}) did not start. ${advice}\n${messageOf(cause)}`,
      { cause },
    );
  }

  const client = openCodeClient({ url, dialect: adapter, ...login });
  async function stop(): Promise<void> {
    if (hasEnded(child)) return;
    await adapter.unload(client, AbortSignal.timeout(stopTimeout)).catch(() => {});
    // On Windows a signal would end only npm's .cmd shim, and orphan OpenCode.
    if (!windows) {
      child.kill("SIGTERM");
      await Promise.race([exited, delay(stopTimeout, undefined, { ref: false })]);
    }
    if (!hasEnded(child)) endTree(child);
    await exited;
  }
  const findRequest: OpenCode["findRequest"] = (wanted) => adapter.findRequest(client, wanted);
  return { ...client, major, url, pid: child.pid as number, exited, findRequest, stop };
}

/** Ends OpenCode when this process ends, and OpenCode's children when OpenCode does. */
function superviseExit(child: ChildProcess): Promise<Exit> {
  const end = (): void => endTree(child);
  const forget = onExit(end);
  const watchdog = startWatchdog(child);
  return new Promise((resolve) => {
    const finish = (code: number | null, signal: NodeJS.Signals | null): void => {
      forget();
      watchdog?.kill("SIGKILL");
      if (!windows) end();
      resolve({ code, signal });
    };
    child.once("exit", finish).once("error", () => finish(null, null));
  });
}

/**
 * No handler runs after `kill -9`, but this process's end of a pipe closes. On Windows, Node's job object ends the
 * children.
 */
function startWatchdog({ pid }: ChildProcess): ChildProcess | undefined {
  if (windows || pid === undefined) return undefined;
  const script = 'read -r _; kill -s KILL -- "-$1"';
  return spawn("/bin/sh", ["-c", script, "sh", String(pid)], {
    cwd: "/",
    env: {},
    stdio: ["pipe", "ignore", "ignore"],
    detached: true,
  }).on("error", () => {});
}

function announcedUrl(child: ChildProcess, timeout: number): Promise<string> {
  return new Promise((resolve, reject) => {
    let output = "";
    const fail = (reason: string): void => {
      clearTimeout(timer);
      reject(new Error(`${reason}\n${stripVTControlCharacters(output)}`.trim()));
    };
    const timer = setTimeout(() => fail(`It was not listening after ${timeout / 1000} s.`), timeout);
    // Reading goes on for the life of the process, as a full pipe would block it.
    const read = (chunk: string): void => {
      output += chunk;
      const url = /(?:listening on |"url":")(http:\/\/127\.0\.0\.1:\d+)[\s"]/.exec(output)?.[1];
      output = output.slice(-KEPT_OUTPUT_LENGTH);
      if (!url) return;
      clearTimeout(timer);
      resolve(url);
    };
    child.stdout?.setEncoding("utf8").on("data", read);
    child.stderr?.setEncoding("utf8").on("data", read);
    child.on("error", (error) => fail(error.message));
    child.once("close", (code, signal) => fail(`It exited with ${signal ?? `code ${code}`}.`));
  });
}

function hasEnded(child: ChildProcess): boolean {
  return child.exitCode !== null || child.signalCode !== null;
}

/** Goes by process group where there is one, which spares a hub that the plugin started for everyone. */
function endTree({ pid }: ChildProcess): void {
  if (pid === undefined) return;
  if (windows) {
    spawnSync("taskkill", ["/pid", String(pid), "/t", "/f"], { windowsHide: true });
    return;
  }
  try {
    process.kill(-pid, "SIGKILL");
  } catch {
    // The group is empty already.
  }
}
