// Takes the pictures in docs/images from real runs: OpenCode, the hub, git and the checks, with a scripted model.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";
import which from "which";
import { signInLink } from "../src/cli/commands/dashboard.ts";
import { startScriptedModel } from "../src/cli/demo/scripted-model.ts";
import { createSandboxFor, drivers, translateReply } from "../tests/rig/drivers/index.ts";
import { earlierTasks, files, queuedTasks, screenshotTeam, task, unclearTask } from "./screenshot-team.ts";

const inCheckout = (path: string): string => fileURLToPath(new URL(`../${path}`, import.meta.url));

const team = new EventTarget();
const script = screenshotTeam(() => team.dispatchEvent(new Event("review")));
const model = await startScriptedModel(async (request) => translateReply(drivers[2], await script(request)));
const { root, env, remove } = createSandboxFor(drivers[2], { modelUrl: model.url, plugins: [] });
const cwd = join(root, "shop");

function teamRelay(...args: string[]): { exited: Promise<unknown>; interrupt(): void } {
  const child = spawn(process.execPath, [inCheckout("bin/team-relay.js"), ...args], {
    cwd,
    env,
    stdio: "inherit",
  });
  return { exited: once(child, "exit"), interrupt: () => child.kill("SIGINT") };
}

async function capture(): Promise<void> {
  const page = await browser.newPage({ viewport: { width: 1400, height: 1128 }, reducedMotion: "reduce" });
  await page.goto(await signInLink(env));
  await page.getByRole("link", { name: task }).click();
  await page.locator('[data-state="done.reviewing"][data-standing="current"]').waitFor();
  await page.screenshot({ path: inCheckout("docs/images/dashboard.png") });

  for (const queued of queuedTasks) await teamRelay("queue", "add", queued).exited;
  await teamRelay("run", unclearTask).exited;
  await page.setViewportSize({ width: 1400, height: 800 });
  await page.getByRole("link", { name: "Home" }).click();
  await page.getByRole("region", { name: "Needs you" }).waitFor();
  await page.screenshot({ path: inCheckout("docs/images/dashboard-home.png") });
}

const browser = await chromium.launch({ executablePath: which.sync("chromium") });
try {
  mkdirSync(cwd);
  for (const [name, content] of Object.entries(files)) writeFileSync(join(cwd, name), content);
  for (const args of [["init"], ["add", "--all"], ["commit", "--message=Start"]])
    execFileSync("git", args, { cwd, env, stdio: "pipe" });
  for (const earlier of earlierTasks) await teamRelay("run", earlier).exited;

  const run = teamRelay("run", task);
  try {
    const endedEarly = run.exited.then(() =>
      Promise.reject(new Error("The run ended before its second review.")),
    );
    await Promise.race([once(team, "review"), endedEarly]);
    await capture();
  } finally {
    run.interrupt();
    await run.exited;
  }
} finally {
  await browser.close();
  await teamRelay("stop").exited;
  await model.stop();
  await remove();
}
