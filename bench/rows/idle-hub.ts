import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { findHome } from "../../src/contract/home.ts";
import type { Row } from "../row.ts";
import { openHome, program, startHub } from "../stage/home.ts";
import { cpuTimeOf, memoryOf } from "../stage/process-figures.ts";
import { connectHost } from "../stage/simulated-host.ts";

const SETTLE_MS = 3000;
/** Two timers may fire in this time: the stream's heartbeat, and the HTTP server's check for stuck requests. */
const WATCH_MS = 30_000;

/** A hub to which one host is connected, as it is for most of a working day. */
export const idleHub: Row = async ({ scope, driver }) => {
  const sandbox = openHome(scope, driver);
  const hub = await startHub(sandbox, [`--preload=${program("count-timers")}`]);
  await connectHost(scope, hub, "idle");
  await delay(SETTLE_MS);

  const timerLog = join(findHome(sandbox.env).logs, "timers.log");
  // Fails if the counter was not loaded, since a count of none would then prove nothing.
  readFileSync(timerLog);
  writeFileSync(timerLog, "");
  const cpuBefore = cpuTimeOf(hub.pid);
  await delay(WATCH_MS);
  const fired = readFileSync(timerLog, "utf8").split("\n").length - 1;

  const watch = `in ${WATCH_MS / 1000} s`;
  return [
    {
      what: "the hub's memory",
      unit: "MB",
      samples: [memoryOf(hub.pid)],
      target: { on: "value", atMost: 130 },
    },
    {
      what: `timers that fired ${watch}, with the heartbeat and the HTTP server's own`,
      unit: "",
      samples: [fired],
      target: { on: "value", atMost: 2 },
    },
    { what: `processor time ${watch}`, unit: "ms", samples: [cpuTimeOf(hub.pid) - cpuBefore] },
  ];
};
