// Recorders get each test's result out of a runner, however deep in scripts it starts, and change no file of the
// project. They are copied to a temporary folder, which the check finds through its variables. Each recorder:
//
// - writes one file in `results/` for each run of its runner;
// - keeps the runner from stopping at its first failure;
// - makes the runner exit with 0 if failing tests are all that is wrong. So in `jest && tsc` an old failure hides
//   nothing, and any other exit code is one that the tests do not explain. Not under Turborepo or Wireit, which would
//   remember the task as passed;
// - marks the runner's output with terminal escapes, and leaves the closing one out if something else is wrong;
// - sets TEAM_RELAY_IN_RUNNER, and is idle where that is set, since a runner that a test starts is no part of the suite.
import { chmod, copyFile, mkdir, mkdtemp, realpath, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";
import which from "which";
import type { Environment } from "../../contract/home.ts";
import { withPath } from "../environment/paths.ts";
import { removeAll } from "../files.ts";
import { withOwnProcessManagers } from "../sandbox/own-daemons.ts";
import { shellQuote } from "../shell-quote.ts";

export interface Recording {
  /** The check's whole environment. */
  readonly env: Environment;
  /** The folder that the recorders write to. */
  readonly results: string;
}

const launched = ["go", "cargo", "node", "pytest"];

// biome-ignore lint/suspicious/noControlCharactersInRegex: the marks are terminal escapes.
const runnerOutput = /\x1b\]team-relay;begin;(\d+)\x07.*?\x1b\]team-relay;end;\1\x07/gs;

/** A check's raw output without that of the runners whose tests explain how they ended. */
export function outsideRunners(output: string): string {
  return output.replace(runnerOutput, "\n");
}

export async function withRecording<Result>(
  env: Environment,
  work: (recording: Recording) => Promise<Result>,
): Promise<Result> {
  const folder = await realpath(await mkdtemp(join(tmpdir(), "team-relay-check-")));
  try {
    await install(folder, env);
    return await work({ env: variablesFor(folder, env), results: join(folder, "results") });
  } finally {
    await removeAll(folder);
  }
}

async function install(folder: string, env: Environment): Promise<void> {
  const copy = (name: string, to = name): Promise<void> =>
    copyFile(fileURLToPath(new URL(`recorders/${name}`, import.meta.url)), join(folder, to));
  const plugin = "team_relay-0.dist-info";
  for (const name of ["results", "bin", plugin]) await mkdir(join(folder, name));
  await Promise.all([
    copy("node.cjs"),
    copy("only-files.cjs"),
    copy("go-resume.sh"),
    copy("cargo-resume.sh"),
    copy("team_relay_pytest.py"),
    // pytest finds an entry point by itself. A plugin named with `-p` would break a check that sets PYTHONPATH.
    writeFile(join(folder, plugin, "METADATA"), "Name: team-relay\nVersion: 0\n"),
    writeFile(join(folder, plugin, "entry_points.txt"), "[pytest11]\nteam_relay = team_relay_pytest\n"),
    ...(process.platform === "win32" ? [] : launched).map(async (name) => {
      if (!(await which(name, { path: env.PATH, nothrow: true }))) return;
      await copy("launcher.sh", join("bin", name));
      await chmod(join(folder, "bin", name), 0o700);
    }),
  ]);
}

function variablesFor(folder: string, { TEAM_RELAY_IN_RUNNER: _, ...env }: Environment): Environment {
  const joined = (separator: string, ...values: (string | undefined)[]): string =>
    values.filter(Boolean).join(separator);
  const report = shellQuote(`--junitxml=${join(folder, "results", "pytest.xml")}`);
  const preload = (name: string): string => `--require ${JSON.stringify(join(folder, name))}`;
  const narrowing = env.TEAM_RELAY_ONLY_FILES && preload("only-files.cjs");
  return {
    ...withPath(withOwnProcessManagers(env, folder), [join(folder, "bin")]),
    NODE_OPTIONS: joined(" ", narrowing, preload("node.cjs"), env.NODE_OPTIONS),
    PYTHONPATH: joined(delimiter, env.PYTHONPATH, folder),
    PYTEST_ADDOPTS: joined(" ", report, env.PYTEST_ADDOPTS, "--continue-on-collection-errors --maxfail=0"),
    MAVEN_OPTS: joined(" ", env.MAVEN_OPTS, "-Dmaven.test.failure.ignore=true"),
    // A task that is replayed from a cache runs no test.
    TURBO_FORCE: "true",
    NX_SKIP_NX_CACHE: "true",
    WIREIT_CACHE: "none",
  };
}
