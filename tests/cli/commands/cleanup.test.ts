import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { cleanup } from "../../../src/cli/commands/cleanup.ts";
import { errorCatalogue } from "../../../src/contract/errors.ts";
import { homeAt } from "../../../src/contract/home.ts";
import { version } from "../../../src/contract/version.ts";
import { temporaryFolder } from "../../host/workspace/sandbox.ts";
import { recorder } from "../doubles.ts";

/** Runs the command against a hub that takes the cleanup, and then refuses the run's status with that code. */
async function cleanUpWhenStatusFails(code: keyof typeof errorCatalogue) {
  const hub = createServer((request, response) => {
    const fails = request.url === "/api/team_status";
    response.writeHead(fails ? errorCatalogue[code].status : 200, { "content-type": "application/json" });
    response.end(
      JSON.stringify(fails ? { error: { code, message: "No status." } } : { runId: "run-1", cleaned: [] }),
    );
  }).listen(0, "127.0.0.1");
  onTestFinished(() => void hub.close().closeAllConnections());
  await once(hub, "listening");
  const home = temporaryFolder();
  const url = `http://127.0.0.1:${(hub.address() as AddressInfo).port}`;
  writeFileSync(homeAt(home).hubFile, JSON.stringify({ url, token: "token", pid: process.pid, version }));

  const printer = recorder();
  const context = { env: { TEAM_RELAY_HOME: home }, cwd: home, out: printer, err: printer };
  return cleanup(context, "run-1", {}, new AbortController().signal);
}

test("cleanup fails if it cannot learn whether the removal is done", async () => {
  await expect(cleanUpWhenStatusFails("STORAGE_FAILED")).rejects.toThrow("No status.");
});

test("cleanup succeeds for a run that cannot be restored, which has no status", async () => {
  expect(await cleanUpWhenStatusFails("CONFLICT")).toBe(0);
});
