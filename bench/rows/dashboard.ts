import assert from "node:assert/strict";
import type { Browser } from "playwright-core";
import { signInLink } from "../../src/cli/commands/dashboard.ts";
import { findHome } from "../../src/contract/home.ts";
import type { Driver } from "../../tests/rig/drivers/driver.ts";
import type { Finding, Row } from "../row.ts";
import { interleave, timed } from "../sampling.ts";
import { launchBrowser, openPage } from "../stage/browser.ts";
import { multiplyRun } from "../stage/history.ts";
import { endHub, openHome, startHub } from "../stage/home.ts";
import { type Scope, withScope } from "../stage/scope.ts";
import { connectHost } from "../stage/simulated-host.ts";
import { createRun } from "../stage/simulated-run.ts";
import { until } from "../stage/waiting.ts";

const WARM_UP_ROUNDS = 3;
const user = { as: "person" } as const;

type Work = Record<string, () => Promise<unknown>>;

/** Two hubs, with 30 and with 10,000 finished runs, serve the same pages to Chromium in turn. */
export const dashboard: Row = async ({ scope, driver, samples = 15 }) => {
  const browser = await launchBrowser(scope);
  const small = await workOnRuns(scope, driver, browser, 30);
  const large = await workOnRuns(scope, driver, browser, 10_000);
  const findings: Finding[] = [];
  for (const [what, work] of Object.entries(large)) {
    const arms = { baseline: () => timed(small[what] ?? assert.fail), samples: () => timed(work) };
    await interleave(WARM_UP_ROUNDS, arms);
    findings.push({
      what,
      unit: "ms",
      ...(await interleave(samples, arms)),
      target: { on: "ratio", atMost: 2 },
    });
  }
  return findings;
};

async function workOnRuns(scope: Scope, driver: Driver, browser: Browser, count: number): Promise<Work> {
  const sandbox = openHome(scope, driver);
  const { runId, project } = await withScope(async (first) => {
    const hub = await startHub(sandbox);
    const host = await connectHost(first, hub, "history");
    const runId = await createRun(hub, host);
    await until("the run", async () => (await hub.call("team_status", { runId }, user)).outcome);
    return { runId, project: host.project };
  });
  await endHub(sandbox);
  multiplyRun(findHome(sandbox.env).database, count, runId);

  const hub = await startHub(sandbox);
  const page = await browser.newPage();
  await page.goto(await signInLink(sandbox.env));
  const total = `of ${count.toLocaleString("en")}`;
  await page.getByText(total).waitFor();

  const open =
    (path: string, ...texts: string[]) =>
    () =>
      openPage(page, path, texts);
  const status = (caller: { project?: string }) => async () =>
    assert.equal((await hub.call("team_status", {}, { ...user, ...caller })).runId, runId);

  return {
    Home: open("home", total),
    "Home, with a search that every run matches": open("home?search=failing", total),
    "Home, with a search that none matches": open("home?search=absent", "None matches"),
    "Runs, with the latest run": open("runs", total, "Journal"),
    Rooms: open("rooms", "No rooms yet"),
    "status with no id": status({}),
    "status with no id, in a project": status({ project }),
  };
}
