import { existsSync, type StatsFs } from "node:fs";
import { statfs } from "node:fs/promises";
import { findHome } from "../../contract/home.ts";
import type { Context } from "../context.ts";
import { type Finding, failed, ok, warning } from "./finding.ts";

const MB = 1_000_000;
/** Below this, SQLite's next commit may fail. */
const FULL_BYTES = MB;
/** Worktrees with their dependencies often need more. */
const LOW_BYTES = 500 * MB;

type ReadDisk = (folder: string) => Promise<StatsFs>;

/** The room on the disks of the relay's home and of the project, whichever has less. */
export async function checkDisk(
  { env, cwd }: Pick<Context, "env" | "cwd">,
  read: ReadDisk = statfs,
): Promise<Finding> {
  const { root } = findHome(env);
  const [home, project] = await Promise.all([roomAt(existsSync(root) ? root : cwd, read), roomAt(cwd, read)]);
  const { folder, bytes } = project.bytes < home.bytes ? project : home;
  if (bytes < FULL_BYTES)
    return failed(`The disk of ${folder} is full. Free some space, and runs go on by themselves.`);
  const free = `${Math.floor(bytes / MB).toLocaleString("en")} MB free at ${folder}.`;
  return bytes < LOW_BYTES ? warning(`Only ${free} A run's worktrees may not fit.`) : ok(free);
}

async function roomAt(folder: string, read: ReadDisk): Promise<{ folder: string; bytes: number }> {
  const { bavail, bsize, files, ffree } = await read(folder);
  // A disk with no inode left is full too. One that has no fixed number of them reports none at all.
  return { folder, bytes: files > 0 && ffree === 0 ? 0 : bavail * bsize };
}
