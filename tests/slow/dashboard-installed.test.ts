import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { beforeAll, expect, it, onTestFinished } from "vitest";
import { findOpenCode } from "../../src/cli/opencode/find.ts";
import { useBrowser } from "../dashboard/browser.ts";
import { installCopy } from "../dashboard/installed.ts";
import { eventually, useRig } from "../rig/index.ts";

const rig = useRig();
const open = useBrowser();
let command: string;

beforeAll(() => {
  command = join(installCopy(rig.env.HOME), "bin", "team-relay.js");
});

it.each(["OpenCode's Bun", "Node"])("bundles the page of an installed package on %s", async (runtime) => {
  const executable = runtime === "Node" ? process.execPath : findOpenCode(rig.env);
  const env = { ...rig.env, BUN_BE_BUN: "1" };
  const hub = spawn(executable, [command, "serve"], { cwd: rig.env.HOME, env, stdio: "ignore" });
  const exited = once(hub, "exit");
  onTestFinished(async () => {
    hub.kill();
    await exited;
  });
  await eventually(() => rig.hub()?.pid === hub.pid);

  const { stdout } = await rig.cli(["dashboard"]);
  const page = await open(stdout.trim());

  await page.getByText("No runs yet").waitFor();
  await page.getByText("Live").waitFor();
  expect(await page.getByRole("banner").evaluate((top) => getComputedStyle(top).display)).toBe("flex");
});
