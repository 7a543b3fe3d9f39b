import { once } from "node:events";
import { text } from "node:stream/consumers";
import spawn from "cross-spawn";
import { type Major, supportedMajor, supportedVersions } from "../../client/opencode-versions.ts";
import { messageOf, RelayError } from "../../contract/errors.ts";
import { type Environment, withoutCluster } from "../../contract/home.ts";
import type { Adapter } from "./adapter.ts";
import { findOpenCode, installAdvice } from "./find.ts";
import { adapterV1 } from "./v1/adapter.ts";
import { adapterV2 } from "./v2/adapter.ts";

export const adapters: Readonly<Record<Major, Adapter>> = { 1: adapterV1, 2: adapterV2 };

/** OpenCode 1 comes first, because OpenCode 2 can read what is written for it. */
export const layouts = [adapterV1.config, adapterV2.config] as const;

/** An OpenCode executable that Team Relay works with. */
export interface Program {
  readonly executable: string;
  readonly version: string;
  readonly major: Major;
}

const VERSION_TIMEOUT_MS = 60_000;

/** The OpenCode that the command uses. Throws `OPENCODE_FAILED` if it is missing, or of a version that does not work. */
export async function findProgram(env: Environment, signal?: AbortSignal): Promise<Program> {
  // Ctrl-C reaches the executable too, and its missing answer is then no error.
  return identifyOpenCode(findOpenCode(env), env).finally(() => signal?.throwIfAborted());
}

/** Asks an executable for its version. Throws `OPENCODE_FAILED` unless Team Relay works with that version. */
export async function identifyOpenCode(executable: string, env: Environment): Promise<Program> {
  const version = await askVersion(executable, env);
  const major = supportedMajor(version);
  if (major) return { executable, version, major };
  const advice = "If it is older, run `opencode upgrade`. If it is newer, upgrade Team Relay.";
  const message = `${executable} is OpenCode ${version}. ${supportedVersions} ${advice}`;
  throw new RelayError("OPENCODE_FAILED", message);
}

async function askVersion(executable: string, env: Environment): Promise<string> {
  try {
    const child = spawn(executable, ["--version"], {
      // With this set, OpenCode's executable acts as plain Bun.
      env: { ...withoutCluster(env), BUN_BE_BUN: undefined },
      stdio: ["ignore", "pipe", "pipe"],
      timeout: VERSION_TIMEOUT_MS,
      windowsHide: true,
    });
    const [output, errors] = await Promise.all([
      child.stdout && text(child.stdout),
      child.stderr && text(child.stderr),
      once(child, "close"),
    ]);
    const version = /\d+\.\d+\.\d+\S*/.exec(output ?? "")?.[0];
    if (version) return version;
    throw new Error(`${output}${errors}`.trim() || "It printed nothing.");
  } catch (cause) {
    const message = `\`${executable} --version\` gave no version. ${installAdvice}\n${messageOf(cause)}`;
    throw new RelayError("OPENCODE_FAILED", message, { cause });
  }
}
