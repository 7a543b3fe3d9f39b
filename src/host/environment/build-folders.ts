import { mkdir, readFile } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { upFrom } from "../../client/settings/files.ts";
import { type Environment, homeOf } from "../../contract/home.ts";
import { removeAll } from "../files.ts";
import { isInside, realPath } from "./paths.ts";
import type { NamedBuildFolder } from "./record.ts";

// Two copies of a project that build into one folder take each other's output for their own.

/** Each variable, with the setting in Cargo's config that it overrides. */
const cargoSettings = { CARGO_TARGET_DIR: "target-dir", CARGO_BUILD_BUILD_DIR: "build-dir" };

const otherVariables = [
  ...["MIX_BUILD_ROOT", "MIX_BUILD_PATH", "REBAR_BASE_DIR", "DUNE_BUILD_DIR", "SWIFTPM_BUILD_DIR"],
  ...["ZIG_LOCAL_CACHE_DIR", "KBUILD_OUTPUT", "COMPOSER_VENDOR_DIR", "TOX_WORK_DIR", "ArtifactsPath"],
];

/** Inside `.git` it can be written in the sandbox, never lands, and goes with the worktree. */
function ownFolder(worktree: string, name: string): string {
  return join(worktree, ".git", "build", name);
}

/** Cargo's own folders, from a worktree's root. */
export const cargoFolders = Object.keys(cargoSettings).map((variable) => `.git/build/${variable}`);

/** The variables that give a worktree a build folder of its own, for each that would lie outside it. */
export async function ownBuildFolders(
  env: Environment,
  worktree: string,
  directory: string,
): Promise<Environment> {
  const configs = await cargoConfigs(env, directory);
  const chosen: Record<string, string | undefined> = Object.fromEntries(
    otherVariables.map((name) => [name, env[name]]),
  );
  for (const [name, setting] of Object.entries(cargoSettings)) {
    const variable = `CARGO_BUILD_${setting.replace("-", "_").toUpperCase()}`;
    chosen[name] = env[name] || env[variable] || configs.flatMap((each) => pathIn(each, setting))[0];
  }
  const shared = Object.entries(chosen).filter(
    ([, folder]) => folder && !isInside(worktree, resolve(directory, folder)),
  );
  return Object.fromEntries(shared.map(([name]) => [name, ownFolder(worktree, name)]));
}

/** Makes the worktree's own folder for each that a script names. The sandbox mounts it at that path. */
export async function makeNamedFolders(
  named: readonly NamedBuildFolder[],
  worktree: string,
): Promise<{ own: string; path: string }[]> {
  const made = [];
  for (const { path, isFromSetup } of named) {
    const own = join(ownFolder(worktree, isFromSetup ? "setup" : "checks"), path);
    // Through a link, the mount would make some other folder writable.
    if (realPath(own) !== own) continue;
    try {
      for (const folder of [path, own]) await mkdir(folder, { recursive: true });
      made.push({ own, path });
    } catch {
      // The script cannot make it either, and will say so.
    }
  }
  return made;
}

/** What setup has built stays. So do Cargo's, because it notices a changed or deleted source. */
export async function clearOwnBuilds(worktree: string): Promise<void> {
  for (const name of [...otherVariables, "checks"]) await removeAll(ownFolder(worktree, name));
}

interface CargoConfig {
  readonly text: string;
  /** The folder from which its relative paths start. */
  readonly base: string;
}

/** In the order in which they take precedence. */
function cargoConfigs(env: Environment, directory: string): Promise<CargoConfig[]> {
  const cargoHome = env.CARGO_HOME || join(homeOf(env), ".cargo");
  const folders = [...upFrom(directory).map((folder) => join(folder, ".cargo")), cargoHome];
  return Promise.all(
    folders.flatMap((folder) =>
      ["config", "config.toml"].map(async (name) => ({
        text: await readFile(join(folder, name), "utf8").catch(() => ""),
        base: dirname(folder),
      })),
    ),
  );
}

function pathIn({ text, base }: CargoConfig, setting: string): string[] {
  const path = new RegExp(`^[^#\\n]*\\b${setting}["']?\\s*=\\s*["']([^"'\\n]+)`, "m").exec(text)?.[1];
  return path ? [resolve(base, path)] : [];
}
