// The files that workers wrote with an edit tool, and so on purpose. What their commands write may be a by-product.
import { appendFile, mkdir, readFile } from "node:fs/promises";
import { join, sep } from "node:path";
import type { Home } from "../../../contract/home.ts";
import { realPath } from "../../environment/paths.ts";
import { ifPresent } from "../../files.ts";
import { runPaths } from "../record.ts";

const FILE = "edited-files";

/** The paths are absolute. */
export async function recordEdits(home: Home, runId: string, paths: readonly string[]): Promise<void> {
  if (paths.length === 0) return;
  const { state } = runPaths(home, runId);
  await mkdir(state, { recursive: true, mode: 0o700 });
  await appendFile(join(state, FILE), paths.map((path) => `${realPath(path)}\0`).join(""));
}

/** Those below the folder, as git names them from there. */
export async function editedIn(
  { home, runId }: { home: Home; runId: string },
  folder: string,
): Promise<string[]> {
  const text = await ifPresent(readFile(join(runPaths(home, runId).state, FILE), "utf8"));
  const root = realPath(folder) + sep;
  return (text?.split("\0") ?? [])
    .filter((path) => path.startsWith(root))
    .map((path) => path.slice(root.length).replaceAll(sep, "/"));
}

/** Answers for paths relative to the folder. */
export async function wasEditedIn(
  run: { home: Home; runId: string },
  folder: string,
): Promise<(path: string) => boolean> {
  const edited = new Set(await editedIn(run, folder));
  return (path) => edited.has(path);
}
