import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { temporaryFolder } from "./rig/files.ts";
import { runNode } from "./rig/processes.ts";

const program = `
import { setImmediate } from "node:timers/promises";
import { startHub } from ${JSON.stringify(new URL("../src/hub.ts", import.meta.url).href)};
await startHub(process.env, { onDemand: true });
Promise.reject(new Error("stray rejection"));
await setImmediate();
setTimeout(() => { throw new Error("stray exception"); });
`;

it("logs a stray rejection and goes on, and logs the exception of which it dies", async () => {
  const home = temporaryFolder();
  const env = { PATH: process.env.PATH, HOME: home, TEAM_RELAY_HOME: home, TEAM_RELAY_PORT: "0" };

  const { code } = await runNode(["--import=tsx", "--input-type=module", "--eval", program], {
    cwd: process.cwd(),
    env,
  });

  expect(code).toBe(1);
  expect(readFileSync(join(home, "logs", "hub.log"), "utf8")).toMatch(
    /stray rejection.*nobody handled it.*stray exception.*dies of an uncaught exception/s,
  );
});
