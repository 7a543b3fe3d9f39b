import type { Sandbox } from "../../src/cli/demo/sandbox.ts";
import { findHome } from "../../src/contract/home.ts";
import type { Driver } from "../../tests/rig/drivers/driver.ts";
import { multiplyRun } from "./history.ts";
import { endHub, type Hub, openHome, startHub } from "./home.ts";
import { type Scope, withScope } from "./scope.ts";
import { connectHost } from "./simulated-host.ts";
import { createRun } from "./simulated-run.ts";
import { until } from "./waiting.ts";

export interface FinishedRuns {
  sandbox: Sandbox;
  hub: Hub;
  /** The latest run. */
  runId: string;
  /** The project of all the runs. */
  project: string;
}

/** Starts a hub on a database with `count` finished runs: one that it made itself, and older copies of that one. */
export async function hubWithRuns(scope: Scope, driver: Driver, count: number): Promise<FinishedRuns> {
  const sandbox = openHome(scope, driver);
  const { runId, project } = await withScope(async (first) => {
    const hub = await startHub(sandbox);
    const host = await connectHost(first, hub, "history");
    const runId = await createRun(hub, host);
    await until("the run", async () => (await hub.call("team_status", { runId }, { as: "person" })).outcome);
    return { runId, project: host.project };
  });
  await endHub(sandbox);
  multiplyRun(findHome(sandbox.env).database, count, runId);
  return { sandbox, hub: await startHub(sandbox), runId, project };
}
