import { type Browser, chromium, type Page } from "playwright-core";
import which from "which";
import type { Scope } from "./scope.ts";

export async function launchBrowser(scope: Scope): Promise<Browser> {
  const browser = await chromium.launch({ executablePath: which.sync("chromium") });
  scope.defer(() => browser.close());
  return browser;
}

/** From the request for the document until the page shows each of these. */
export async function openPage(page: Page, path: string, texts: string[]): Promise<void> {
  await page.evaluate(`history.replaceState(null, "", "#/${path}")`);
  await page.reload({ waitUntil: "commit" });
  const shown = texts.map((text) => `document.body?.textContent.includes(${JSON.stringify(text)})`);
  await page.evaluate(`new Promise((done) => {
    const look = () => (${shown.join(" && ")}) ? done() : requestAnimationFrame(look);
    look();
  })`);
}
