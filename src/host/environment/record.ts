import { join } from "node:path";
import { z } from "zod";
import type { Home } from "../../contract/home.ts";
import { cacheSize } from "../../contract/settings/schema.ts";
import { readRecord, writeRecord } from "../files.ts";

const Variables = z.record(z.string(), z.string());
const Sandbox = z.enum(["auto", "off"]);

/** A Python environment of the user's. Each of the run's directories gets a virtualenv on top of it. */
const PythonEnvironment = z.object({
  interpreter: z.string(),
  /** The virtualenv or conda environment. Unset for a Python that is installed on the system. */
  prefix: z.string().optional(),
  usesUv: z.boolean(),
  /** Where a directory's own virtualenv lies, relative to the directory's root. */
  virtualenv: z.string(),
});
export type PythonEnvironment = z.infer<typeof PythonEnvironment>;

/** A command that installs what a change of these files asks for. It may fail: the checks show whether it was needed. */
const Update = z.object({
  command: z.string(),
  /** Relative to the root. */
  inputs: z.array(z.string()),
});
export type Update = z.infer<typeof Update>;

/** A folder outside the project into which a script builds. */
const NamedBuildFolder = z.object({ path: z.string(), isFromSetup: z.boolean() });
export type NamedBuildFolder = z.infer<typeof NamedBuildFolder>;

/**
 * What the host keeps about a run's environment. It is a file in the run's folder, so that none of it enters
 * the hub's database. A run that was started without one has the defaults.
 */
export const EnvironmentRecord = z.object({
  managerSessionID: z.string().optional(),
  /** The root of the user's files. */
  checkout: z.string().optional(),
  /** Those of the user's variables that only name paths, such as `PATH`. The others may be secrets, and are not kept. */
  paths: Variables.default({}),
  env: Variables.default({}),
  sandbox: Sandbox.default("auto"),
  cacheSize,
  /** What `env` and `sandbox` become if the user approves the project's file. */
  proposed: z.object({ env: Variables.optional(), sandbox: Sandbox.optional() }).default({}),
  /** The ignored `.env` files that setup and checks get, by their absolute paths in the checkout. */
  envFiles: z.array(z.string()).default([]),
  python: z.array(PythonEnvironment).default([]),
  updates: z.array(Update).default([]),
  buildFolders: z.array(NamedBuildFolder).default([]),
});
export type EnvironmentRecord = z.infer<typeof EnvironmentRecord>;

export async function readEnvironmentRecord(home: Home, runId: string): Promise<EnvironmentRecord> {
  return (await readRecord(fileOf(home, runId), EnvironmentRecord)) ?? EnvironmentRecord.parse({});
}

export function writeEnvironmentRecord(home: Home, runId: string, record: EnvironmentRecord): Promise<void> {
  return writeRecord(fileOf(home, runId), record);
}

function fileOf(home: Home, runId: string): string {
  return join(home.runs, runId, "environment.json");
}
