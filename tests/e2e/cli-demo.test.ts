import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { runNode } from "../rig/processes.ts";

const checkout = fileURLToPath(new URL("../..", import.meta.url));

test("npm start shows a scripted team mend a failing test after one round of rework, and leaves nothing behind", async () => {
  const root = mkdtempSync(join(tmpdir(), "team-relay-demo-"));
  onTestFinished(() => rmSync(root, { recursive: true }));
  const PATH = [join(checkout, "node_modules", ".bin"), process.env.PATH].join(delimiter);
  const env = { PATH, HOME: root, TMPDIR: root };

  const { code, stdout, stderr } = await runNode([join("scripts", "start.js")], { cwd: checkout, env });

  expect(code, stdout + stderr).toBe(0);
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
