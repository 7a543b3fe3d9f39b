// Installs the dependencies if they are missing or stale. Plain JavaScript, since nothing else is there yet.
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL("..", import.meta.url));

function readJson(...path) {
  const file = join(root, ...path);
  return existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : undefined;
}

function isUpToDate() {
  // npm writes this record last, so an install that was cut short has none.
  const installed = readJson("node_modules", ".package-lock.json")?.packages;
  if (!installed) return false;
  return Object.entries(readJson("package-lock.json").packages).every(([path, { version, optional }]) => {
    if (path === "" || (optional && !installed[path])) return true;
    return installed[path]?.version === version && existsSync(join(root, path));
  });
}

if (!isUpToDate()) {
  console.error("Installing the dependencies, OpenCode among them …");
  // Through a shell, because on Windows npm is a .cmd file.
  const { status } = spawnSync("npm install --no-save --include=dev --no-audit --no-fund --loglevel=error", {
    cwd: root,
    shell: true,
    stdio: ["ignore", process.stderr, process.stderr],
  });
  if (status !== 0) {
    console.error("The dependencies could not be installed. Fix what npm says above, and try again.");
    process.exit(1);
  }
}
