import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { checkout, drivers, executableOf } from "../rig/drivers/index.ts";
import { defaultVersion } from "../rig/index.ts";
import { runNode } from "../rig/processes.ts";

test("npm start shows a scripted team fix a failing test after one round of rework, and leaves nothing behind", async () => {
  const root = mkdtempSync(join(tmpdir(), "team-relay-demo-"));
  onTestFinished(() => rmSync(root, { recursive: true }));
  const TEAM_RELAY_OPENCODE = defaultVersion === 1 ? executableOf(drivers[1]) : undefined;
  const env = { PATH: process.env.PATH, HOME: root, TMPDIR: root, TEAM_RELAY_OPENCODE };

  const { code, stdout, stderr } = await runNode([join("scripts", "start.js")], { cwd: checkout, env });

  expect(code, stdout + stderr).toBe(0);
  expect(stderr).toContain(`Starting OpenCode ${defaultVersion}.`);
  expect(stdout).toMatch(/^This demo's model is scripted/);
  expect(stdout).toContain("test exits with 1: 2 !== 9.");
  expect(stdout).toContain("Stage: implementing (rework 1 of 3)");
  expect(stdout).toContain(
    "-  const sorted = values.sort();\n+  const sorted = [...values].sort((a, b) => a - b);",
  );
  expect(stdout).toContain("`npm test` passed");
  // tsx keeps its cache in the temporary folder.
  expect(readdirSync(root).filter((name) => !name.startsWith("tsx"))).toEqual([]);
});
