import axe from "axe-core";
import { type Browser, chromium, type Page } from "playwright-core";
import { afterAll, afterEach, beforeEach, expect } from "vitest";
import which from "which";

const names = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome"];

const browserPath = names.map((name) => which.sync(name, { nothrow: true })).find(Boolean);

const launchBrowser = () => chromium.launch({ executablePath: browserPath });

/** Shares the system's Chromium among a file's tests, and fails a test whose page throws or leaves its hub. */
export function useBrowser() {
  let browser: Browser | undefined;
  let errors: string[];

  beforeEach((context) => {
    if (!browserPath) context.skip("Chromium is not on PATH, so the dashboard's page cannot be tested");
    errors = [];
  });
  afterEach(async () => {
    for (const context of browser?.contexts() ?? []) await context.close();
    expect(errors).toEqual([]);
  });
  afterAll(() => browser?.close());

  return async function open(url: string, timezoneId = "UTC") {
    browser ??= await launchBrowser();
    const viewport = { width: 1440, height: 900 };
    const context = await browser.newContext({
      viewport,
      locale: "en-US",
      timezoneId,
      reducedMotion: "reduce",
    });
    const page = await context.newPage();
    page.on("pageerror", (error) => errors.push(error.message));
    page.on(
      "console",
      (message) => /Security Policy|Trusted/.test(message.text()) && errors.push(message.text()),
    );
    page.on(
      "request",
      (sent) => new URL(sent.url()).origin !== new URL(url).origin && errors.push(sent.url()),
    );
    await page.goto(url);
    return page;
  };
}

export const litState = (page: Page, path: string) =>
  page.locator(`[data-state="${path}"][data-standing="current"]`).waitFor();

export const panel = (page: Page, name: string) => page.getByRole("region", { name, exact: true });

/** What axe holds to be serious or critical. */
export async function violations(page: Page) {
  if (!(await page.evaluate("'axe' in window"))) await page.evaluate(axe.source);
  const found = await page.evaluate(
    "axe.run({ preload: false, resultTypes: ['violations'] }).then((all) => all.violations)",
  );
  return found
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .flatMap(({ id, nodes }) => nodes.map(({ html, failureSummary }) => `${id}: ${html} ${failureSummary}`));
}
