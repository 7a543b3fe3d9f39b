import { existsSync, realpathSync } from "node:fs";
import { basename, delimiter, dirname, isAbsolute, join, relative, sep } from "node:path";
import type { Environment } from "../../contract/home.ts";

/** Whether `path` is `folder` or lies below it. Both are absolute. */
export function isInside(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way !== ".." && !way.startsWith(`..${sep}`) && !isAbsolute(way);
}

/** The path with its links resolved, as far as it exists. */
export function realPath(path: string): string {
  if (existsSync(path)) return realpathSync.native(path);
  return dirname(path) === path ? path : join(realPath(dirname(path)), basename(path));
}

/** The entries of a list such as `PATH`. */
export function entriesOf(list: string | undefined): string[] {
  return list ? list.split(delimiter) : [];
}

/** The variables with these folders searched first for programs. */
export function withPath(env: Environment, folders: readonly string[]): Environment {
  // Windows spells it `Path`.
  const name = Object.keys(env).find((each) => each === "PATH" || each === "Path") ?? "PATH";
  return { ...env, [name]: [...new Set([...folders, ...entriesOf(env[name])])].join(delimiter) };
}
