import assert from "node:assert/strict";
import type { Browser } from "playwright-core";
import { signInLink } from "../../src/cli/commands/dashboard.ts";
import type { Driver } from "../../tests/rig/drivers/driver.ts";
import type { Finding, Row } from "../row.ts";
import { interleave, timed } from "../sampling.ts";
import { launchBrowser, openPage } from "../stage/browser.ts";
import { hubWithRuns } from "../stage/finished-runs.ts";
import type { Scope } from "../stage/scope.ts";

const WARM_UP_ROUNDS = 3;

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
  const { sandbox } = await hubWithRuns(scope, driver, count);
  const page = await browser.newPage();
  await page.goto(await signInLink(sandbox.env));
  const total = `of ${count.toLocaleString("en")}`;
  await page.getByText(total).waitFor();

  const open =
    (path: string, ...texts: string[]) =>
    () =>
      openPage(page, path, texts);

  return {
    Home: open("home", total),
    "Home, with a search that every run matches": open("home?search=failing", total),
    "Home, with a search that none matches": open("home?search=absent", "None matches"),
    "Runs, with the latest run": open("runs", total, "Journal"),
    Rooms: open("rooms", "No rooms yet"),
  };
}
