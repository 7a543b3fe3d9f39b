import { readFile } from "node:fs/promises";
import { join, posix } from "node:path";
import { z } from "zod";
import { parseShellLine } from "../permissions/shell-line.ts";

/** A file's text, or undefined if there is none. */
export type Reader = (path: string) => Promise<string | undefined>;

/** What checks run, as far as that can be told without running them. */
export interface Scripts {
  /** The checks, and the package scripts, recipes and shell scripts that they start. */
  readonly commands: string[];
  /** The programs, and the configs that they are given. A file that is only checked is not among them. */
  readonly files: Set<string>;
  /** The names of the package scripts. */
  readonly names: Set<string>;
}

const Manifest = z.object({ scripts: z.record(z.string(), z.unknown()) });

const wrapper =
  /^(\w+=.*|env|cross-env|exec|time|timeout|nice|npx|bunx|c8|nyc|uv|poetry|bundle|run|\d+s?|-.*)$/;
const packageManager = /^(npm|pnpm|yarn|bun|composer|run-[sp]|npm-run-all|turbo)$/;
const interpreter =
  /^((ba|z|da)?sh|source|\.|node|tsx|ts-node|bun|deno|python[\d.]*|ruby|perl|php|pwsh|bats)$/;
const configFlag = /^(-c|-r|-f|-p|--config(-file)?|--require|--import|--project|--rcfile)$/;
const recipeFiles: Record<string, string[]> = {
  make: ["GNUmakefile", "makefile", "Makefile"],
  just: ["justfile", "Justfile", ".justfile"],
};

export function readerOf(directory: string): Reader {
  return (path) => readFile(join(directory, path), "utf8").catch(() => undefined);
}

/** Follows the checks, which run in the folder `start`. Paths are those that `read` takes. */
export async function scriptsBehind(checks: readonly string[], read: Reader, start = ""): Promise<Scripts> {
  const scripts: Scripts = { commands: [], files: new Set(), names: new Set() };
  const visited = new Set<string>();

  async function follow(line: string, from: string): Promise<void> {
    if (visited.has(`${from}\0${line}`)) return;
    visited.add(`${from}\0${line}`);
    let folder = from;
    for (const { words, text } of parseShellLine(line).commands) {
      scripts.commands.push(text);
      const [program = "", ...args] = words.slice(words.findIndex((word) => !wrapper.test(word)));
      const name = posix.basename(program);
      if (name === "cd") folder = posix.join(folder, args[0] ?? "");
      if (packageManager.test(name)) await followPackageScripts(name, args, folder);
      for (const file of recipeFiles[name] ?? []) await followRecipes(posix.join(folder, file), args);
      for (const file of filesRunBy(program, args)) await followFile(posix.join(folder, file), folder);
    }
  }

  async function followPackageScripts(tool: string, args: readonly string[], folder: string): Promise<void> {
    const text = await read(posix.join(folder, tool === "composer" ? "composer.json" : "package.json"));
    const defined = Manifest.safeParse(parseJson(text)).data?.scripts ?? {};
    const isMeant = (name: string): boolean =>
      args.some((word) => (word.endsWith("*") ? name.startsWith(word.replace(/\*+$/, "")) : name === word));
    for (const word of [...args, ...Object.keys(defined).filter(isMeant)])
      for (const name of [`pre${word}`, word, `post${word}`]) {
        scripts.names.add(name);
        if (typeof defined[name] === "string") await follow(defined[name], folder);
      }
  }

  async function followRecipes(file: string, targets: readonly string[]): Promise<void> {
    const text = await read(file);
    if (text === undefined) return;
    scripts.files.add(file);
    const rules = [...text.matchAll(/^@?([\w.-]+)[^:=\n]*:(?!=)(.*)((?:\n[ \t].*)*)/gm)];
    const wanted = new Set(targets);
    for (const target of wanted)
      for (const [, , needs = "", recipe = ""] of rules.filter(([, name]) => name === target)) {
        for (const need of needs.trim().split(/\s+/)) wanted.add(need);
        await follow(recipe.replace(/^\s+[@-]*/gm, ""), posix.dirname(file));
      }
  }

  async function followFile(file: string, folder: string): Promise<void> {
    scripts.files.add(file);
    const text = await read(file);
    if (text && (file.endsWith(".sh") || /^#!.*\b(ba|z|da)?sh\b/.test(text))) await follow(text, folder);
  }

  for (const check of checks) await follow(check, start);
  return scripts;
}

function filesRunBy(program: string, args: readonly string[]): string[] {
  const name = posix.basename(program);
  // These only look at the syntax of the file, or at whether it is there.
  if (/^(test|\[|grep|rm|cp|mkdir)$/.test(name)) return [];
  if (interpreter.test(name) && /^(--check|-n|-l|-c|-e|-p)$/.test(args[0] ?? "")) return [];
  const words = args.flatMap((word) => (word.startsWith("--") ? word.split("=") : word));
  const configs = words.filter((_, at) => configFlag.test(words[at - 1] ?? ""));
  const script =
    interpreter.test(name) && words.find((word) => !wrapper.test(word) && !configs.includes(word));
  return [program.includes("/") && program, script, ...configs].filter(
    (path): path is string => typeof path === "string" && !posix.isAbsolute(path),
  );
}

/** Undefined for a file that is missing or broken. */
export function parseJson(text: string | undefined): unknown {
  try {
    return JSON.parse(text?.replace(/^\uFEFF/, "") ?? "");
  } catch {
    return undefined;
  }
}
