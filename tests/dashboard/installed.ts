import { cpSync, mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const checkout = fileURLToPath(new URL("../..", import.meta.url));

/** Copies the package into a node_modules folder, where OpenCode and the bundlers treat source differently. */
export function installCopy(folder: string) {
  const installed = join(folder, "node_modules", "opencode-team-relay");
  mkdirSync(installed, { recursive: true });
  for (const path of ["package.json", "bin", "prisma", "src"])
    cpSync(join(checkout, path), join(installed, path), { recursive: true });
  symlinkSync(join(checkout, "node_modules"), join(installed, "node_modules"), "junction");
  return installed;
}
