import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { olderOpenCodes } from "../tests/rig/older-opencodes.ts";

// Installs the older OpenCodes that the slow tests run. They are too large to be dependencies.

for (const { version, folder, bin } of Object.values(olderOpenCodes)) {
  if (existsSync(join(bin, "opencode"))) continue;
  console.error(`Installing OpenCode ${version} …`);
  const flags = ["--no-save", "--no-audit", "--no-fund", "--loglevel=error"];
  execFileSync("npm", ["install", "--prefix", folder, ...flags, `opencode-ai@${version}`], {
    stdio: "inherit",
  });
}
