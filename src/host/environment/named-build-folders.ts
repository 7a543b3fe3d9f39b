import { existsSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import escapeStringRegexp from "escape-string-regexp";
import { type Environment, findHome, homeOf } from "../../contract/home.ts";
import { readerOf, scriptsBehind } from "../checks/scripts.ts";
import { isInside, realPath } from "./paths.ts";
import type { NamedBuildFolder } from "./record.ts";

// Finds the build folders outside the project that its scripts spell out. A false find would hide an input from the
// build, so only the names that always mean output count.

const setting = String.raw`(?<![\w.-])(?<name>build|(?:build|out|output|obj|dist|binary|cargo_target)_?dir(?:ectory)?)"?\s*(?:[:?]?=|:)\s*(?:file\()?`;
const flag = String.raw`(?:--(?:build|out|output|target)-?dir[= ]|\bcmake\b[^\n;&|]* -B ?)`;
const value = String.raw`(?:["'](?<quoted>[^"'\n]+)["']|(?<bare>[^\s"';,]+))(?=[\s;,)}]|$)`;
const naming = new RegExp(`(?:${setting}|${flag})${value}`, "gi");
/** An absolute path with no variable but the home folder. */
const spelledOut = /^(~|\$HOME|\$(?:env)?[({]HOME[)}])?(\/[^$`*(){}]+)$/;

/** What each tool reads without being told. */
const configs: Record<string, string[]> = {
  cmake: ["CMakePresets.json", "CMakeUserPresets.json"],
  gradlew: ["build.gradle", "build.gradle.kts"],
  gradle: ["build.gradle", "build.gradle.kts"],
  tsc: ["tsconfig.json"],
};

export async function findBuildFolders(
  { root, project }: { root: string; project: string },
  { setup, checks }: { setup: readonly string[]; checks: readonly string[] },
  env: Environment,
): Promise<NamedBuildFolder[]> {
  const ofSetup = await namedBy(setup, project, env);
  const own = [root, findHome(env).root].map(realPath);
  const needed = [...own, ...[homeOf(env), env.TMPDIR || tmpdir(), "/tmp"].map(realPath)];
  return [...new Set([...ofSetup, ...(await namedBy(checks, project, env))])]
    .filter((path) => !existsSync(path) || statSync(path).isDirectory())
    .filter((path) => !own.some((folder) => isInside(folder, path)))
    .filter((path) => !needed.some((folder) => isInside(path, folder)))
    .map((path) => ({ path, isFromSetup: ofSetup.includes(path) }));
}

async function namedBy(started: readonly string[], project: string, env: Environment): Promise<string[]> {
  const read = readerOf(project);
  const { commands, files } = await scriptsBehind(started, read);
  const words = new Set(commands.flatMap((command) => command.split(/[\s/]/)));
  const implied = Object.entries(configs).flatMap(([tool, names]) => (words.has(tool) ? names : []));
  const texts = [...commands, ...(await Promise.all([...files, ...implied].map(read)))];
  const text = texts.join("\n").replace(/^\s*(#|\/\/).*/gm, "");
  return [...text.matchAll(naming)].flatMap(({ groups: { name, quoted, bare } = {} }) => {
    const [written, home, rest] = spelledOut.exec(quoted ?? bare ?? "") ?? [];
    if (!written || !rest) return [];
    const spellings = [written, ...(name ? [`$${name}`, `$(${name})`, `\${${name}}`] : [])];
    const removal = new RegExp(
      `^(rm|rimraf)\\b.*(${spellings.map(escapeStringRegexp).join("|")})/?["']?(\\s|$)`,
    );
    // A mount cannot be removed, and a script that starts with an empty folder takes over nobody's output.
    if (commands.some((command) => removal.test(command))) return [];
    return realPath(resolve(home ? join(homeOf(env), rest) : rest));
  });
}
