import { chmod, mkdir } from "node:fs/promises";
import { basename, join } from "node:path";
import { z } from "zod";
import { onDisk } from "../../file-names.ts";
import { entryAt, foldersAbove, namesIn, readRecord, writeRecord } from "../../files.ts";
import { kindOf } from "../file-kind.ts";
import type { Repositories } from "../local-workspace.ts";
import type { RunPaths } from "../record.ts";
import { dependencyFolders } from "./extras.ts";

/** What a commit cannot hold of the user's checkout. */
const Layout = z.object({
  /** Those that hold no file of the snapshot. */
  folders: z.array(z.string()),
  /** The files that not everyone may read, with their permissions. */
  modes: z.array(z.tuple([z.string(), z.number()])),
});

function recordOf({ paths }: Pick<Repositories, "paths">): string {
  return join(paths.state, "layout.json");
}

/** To be called after the snapshot. */
export async function recordLayout(repositories: Repositories): Promise<void> {
  const { projectGit: git, source } = repositories;
  const others = ["ls-files", "-z", "--others", "--directory"];
  const [files, untracked, notIgnored] = await Promise.all([
    git.list(["ls-files", "-z"]),
    git.list(others),
    git.list([...others, "--exclude-standard"]),
  ]);
  const folders: string[] = [];
  for (const path of untracked.filter((each) => each.endsWith("/"))) {
    if (dependencyFolders.has(basename(path))) continue;
    const hollow = await hollowFolders(source.root, path);
    // A tool's folder often ignores itself from within.
    const isKept = notIgnored.includes(path) && !(await entryAt(join(source.root, path, ".gitignore")));
    folders.push(...(hollow ?? (isKept ? [path] : [])));
  }
  const modes = await Promise.all(
    files.map(async (path) => {
      const entry = await entryAt(join(source.root, path));
      return entry?.isFile() && !(entry.mode & 0o004) ? [[path, entry.mode & 0o666]] : [];
    }),
  );
  await writeRecord(recordOf(repositories), { folders, modes: modes.flat() });
}

/** The folder and those below it, or undefined if there is a file in any. */
async function hollowFolders(root: string, folder: string): Promise<string[] | undefined> {
  const found = [folder];
  // A folder that cannot be read, such as a container's volume, is not known to be empty.
  const names = await namesIn(join(root, folder)).catch(() => undefined);
  if (!names) return undefined;
  for (const name of names) {
    const isFolder = (await entryAt(join(root, folder, name)))?.isDirectory();
    const below = isFolder && (await hollowFolders(root, `${folder}${name}/`));
    if (!below) return undefined;
    found.push(...below);
  }
  return found;
}

export async function applyLayout(repositories: Repositories, root: string): Promise<void> {
  const { folders = [] } = (await readRecord(recordOf(repositories), Layout)) ?? {};
  for (const path of folders) {
    for (const folder of foldersAbove(path)) {
      const entry = await entryAt(join(root, folder));
      if (!entry) await mkdir(onDisk(join(root, folder)));
      else if (!entry.isDirectory()) break;
    }
  }
  await applyModes(repositories, root);
}

/** Takes over which files an earlier run found private, for those that are gone now and may come back. */
export async function inheritModes(repositories: Repositories, paths: RunPaths): Promise<void> {
  const { folders = [], modes = [] } = (await readRecord(recordOf(repositories), Layout)) ?? {};
  const earlier = await readRecord(recordOf({ paths }), Layout);
  for (const [path, mode] of earlier?.modes ?? [])
    if (!(await entryAt(join(repositories.source.root, path)))) modes.push([path, mode]);
  await writeRecord(recordOf(repositories), { folders, modes });
}

export async function applyModes(repositories: Repositories, root: string): Promise<void> {
  const { modes = [] } = (await readRecord(recordOf(repositories), Layout)) ?? {};
  for (const [path, mode] of modes) {
    const entry = await entryAt(join(root, path));
    const wanted = entry && entry.mode & 0o100 ? mode | ((mode & 0o444) >> 2) : mode;
    // A needless chmod would make git write the file again at the next checkout.
    if (!entry?.isFile() || (entry.mode & 0o777) === wanted) continue;
    // It may lie below a link.
    if (await kindOf(root, path)) await chmod(onDisk(join(root, path)), wanted);
  }
}
