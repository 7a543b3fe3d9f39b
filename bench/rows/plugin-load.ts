import assert from "node:assert/strict";
import { setTimeout as delay } from "node:timers/promises";
import { createSample } from "../../src/cli/demo/sample.ts";
import type { Sandbox } from "../../src/cli/demo/sandbox.ts";
import type { Driver } from "../../tests/rig/drivers/driver.ts";
import { checkout } from "../../tests/rig/drivers/index.ts";
import type { Finding, Row } from "../row.ts";
import { interleave } from "../sampling.ts";
import { endHub, hubOf, openHome, startHub } from "../stage/home.ts";
import { cpuTimeOf, memoryOf } from "../stage/process-figures.ts";
import { serve } from "../stage/project.ts";
import { withScope } from "../stage/scope.ts";

/** For what the plugin imports in the background to have happened. */
const SETTLE_MS = 1500;

interface Load {
  time: number;
  cpuTime: number;
  memory: number;
}

type Situation = "alone" | "hub up" | "hub down";

/** A new OpenCode opens a project, which is when it loads its plugins, and creates a session. */
export const pluginLoad: Row = async ({ scope, driver, samples = 15 }) => {
  async function prepare(situation: Situation): Promise<() => Promise<Load>> {
    const sandbox = openHome(scope, driver, { plugins: situation === "alone" ? [] : [checkout] });
    const directory = createSample(sandbox);
    if (situation === "hub up") await startHub(sandbox);
    // The first start fills OpenCode's database and Bun's caches.
    await load(driver, sandbox, directory, situation);
    return () => load(driver, sandbox, directory, situation);
  }
  const [alone, up, down] = await Promise.all([prepare("alone"), prepare("hub up"), prepare("hub down")]);
  const loads = await interleave(samples, { alone, "hub up": up, "hub down": down });

  return (["hub up", "hub down"] as const).flatMap((situation): Finding[] => {
    const figures = (name: keyof Load): Pick<Finding, "samples" | "baseline"> => ({
      samples: loads[situation].map((each) => each[name]),
      baseline: loads.alone.map((each) => each[name]),
    });
    return [
      {
        what: `time to open a project, ${situation}`,
        unit: "ms",
        ...figures("time"),
        target: { on: "excess", atMost: 100 },
      },
      {
        what: `OpenCode's memory, ${situation}`,
        unit: "MB",
        ...figures("memory"),
        target: { on: "excess", atMost: 10 },
      },
      {
        what: `OpenCode's processor time, background included, ${situation}`,
        unit: "ms",
        ...figures("cpuTime"),
      },
    ];
  });
};

async function load(
  driver: Driver,
  sandbox: Sandbox,
  directory: string,
  situation: Situation,
): Promise<Load> {
  const figures = await withScope(async (scope) => {
    const { request, pid } = await serve(scope, sandbox, directory);
    const [start, cpuBefore] = [performance.now(), cpuTimeOf(pid)];
    const server = driver.connect(request);
    await server.createSession({ directory, title: "Bench" });
    const time = performance.now() - start;
    // OpenCode says nothing when a plugin fails to load.
    assert.equal((await server.commands(directory)).includes("team"), situation !== "alone");
    await delay(SETTLE_MS);
    const settled = { time, cpuTime: cpuTimeOf(pid) - cpuBefore, memory: memoryOf(pid) };
    if (situation !== "alone") await hubOf(sandbox);
    return settled;
  });
  if (situation === "hub down") await endHub(sandbox);
  return figures;
}
