import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const RELEASE = { version: "0.1.0", commit: "70dafddc37311159074b85c4e214802f82130f71" };

const checkout = fileURLToPath(new URL("../..", import.meta.url));

export const lacksRelease = () =>
  spawnSync("git", ["cat-file", "-e", RELEASE.commit], { cwd: checkout }).status !== 0;
export const whyItIsSkipped = `This checkout lacks commit ${RELEASE.commit}. Use a clone with the whole history.`;

/** Returns a new folder in `parent` with the release's source, which uses this checkout's dependencies. */
export function extractRelease(parent: string) {
  const folder = mkdtempSync(join(parent, "release-"));
  const archive = join(folder, "source.tar");
  execFileSync("git", ["archive", "--output", archive, RELEASE.commit], { cwd: checkout });
  execFileSync("tar", ["-xf", archive], { cwd: folder });
  symlinkSync(join(checkout, "node_modules"), join(folder, "node_modules"), "junction");
  return folder;
}
