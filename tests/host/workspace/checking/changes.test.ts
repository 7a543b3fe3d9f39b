import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { resultsOf } from "../../../../src/relay/tasks/results.ts";
import { startImplementing } from "../../../relay/runs/team.ts";
import { read, sandbox, write } from "../sandbox.ts";

test("another agent gets a patch that applies and has no secret, and the user's own patch is whole", async () => {
  const sample = `const sample = "sk-${"A1".repeat(15)}";\r\n`;
  const box = sandbox({ ".gitignore": ".env\n", "a.js": sample });
  write(box.root, { ".env": "DB_PASSWORD=correct-horse\n" });
  const run = await box.start();
  const key = `-----BEGIN PRIVATE KEY-----\n${`${"Ab3+".repeat(16)}\n`.repeat(3)}-----END PRIVATE KEY-----\n`;
  await run.step({ "a.js": `${sample}connect("correct-horse");\r\n`, "key.pem": key });
  const hub = await startImplementing();
  const { context } = (await hub.relay.engine.actor("run-1")).snapshot;
  async function sent() {
    const { changes } = await run.runChecks();
    const [report, patch] = await resultsOf({ ...context, change: { changes, checks: [] } });
    return { report: report.part.text, patch: patch.part.text, own: readFileSync(changes.patchFile, "utf8") };
  }

  const { report, patch, own } = await sent();
  expect(own).toContain("correct-horse");
  expect(patch).not.toMatch(/correct-horse|Ab3\+/);
  expect(report).toContain("[masked] in place of");
  writeFileSync(join(box.top, "sent.patch"), patch);
  box.git("apply", "../sent.patch");
  expect(read(box.root, "a.js")).toBe(`${sample}connect("[masked]");\r\n`);

  await run.step({ "a.js": `${sample}++plain;`, "key.pem": null });
  const clean = await sent();
  expect(clean.patch).toBe(clean.own);
  expect(clean.report).not.toContain("[masked]");
});
