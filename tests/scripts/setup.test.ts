import { spawnSync } from "node:child_process";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { beforeEach, expect, test } from "vitest";
import { temporaryFolder, write as writeFiles } from "../rig/files.ts";

const locked = {
  "": {},
  "node_modules/a": { version: "2.0.0" },
  "node_modules/for-windows": { version: "1.0.0", optional: true },
};

let root: string;
beforeEach(() => {
  root = temporaryFolder();
  cpSync(new URL("../../scripts/setup.js", import.meta.url), join(root, "scripts", "setup.mjs"));
  write("package-lock.json", JSON.stringify({ packages: locked }));
});

const write = (path, content) => writeFiles(root, { [path]: content }, { mode: 0o755 });

function installed(version) {
  write("node_modules/a/package.json", "{}");
  write("node_modules/.package-lock.json", JSON.stringify({ packages: { "node_modules/a": { version } } }));
}

function setUp(npmExitCode = 0) {
  write("bin/npm", `#!/bin/sh\necho "npm $1"\nexit ${npmExitCode}\n`);
  return spawnSync(process.execPath, [join(root, "scripts", "setup.mjs")], {
    env: { PATH: join(root, "bin") },
    encoding: "utf8",
  });
}

test("installs in a fresh clone, and when the lock file has moved on", () => {
  expect(setUp()).toMatchObject({ status: 0, stderr: expect.stringContaining("npm install") });
  installed("1.0.0");
  expect(setUp().stderr).toContain("npm install");
});

test("does nothing when all is there but another platform's packages", () => {
  installed("2.0.0");
  expect(setUp()).toMatchObject({ status: 0, stdout: "", stderr: "" });
});

test("stops when npm fails", () => {
  expect(setUp(1)).toMatchObject({ status: 1, stderr: expect.stringContaining("could not be installed") });
});
