import { execFile } from "node:child_process";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { onExit } from "signal-exit";
import type { Sandbox } from "../../src/cli/demo/sandbox.ts";
import { findOpenCode } from "../../src/cli/opencode/find.ts";
import { type HubAddress, readAddress } from "../../src/client/hub/address.ts";
import { findHub, stopHub } from "../../src/client/hub/discovery.ts";
import { requestJson } from "../../src/client/hub/http.ts";
import { findHome } from "../../src/contract/home.ts";
import type { Call } from "../../src/contract/operations/index.ts";
import type { Driver, Plugin } from "../../tests/rig/drivers/driver.ts";
import { checkout, createSandboxFor } from "../../tests/rig/drivers/index.ts";
import type { Scope } from "./scope.ts";
import { until } from "./waiting.ts";

export const program = (name: string): string => join(checkout, "bench", "programs", `${name}.ts`);

export interface Hub extends HubAddress {
  /** Unlike the product's client, it neither retries nor starts another hub, which would hide a failure. */
  readonly call: Call;
}

/** A throw-away home folder, whose hub ends with the scope. Without a model, it can have a hub but no turns. */
export function openHome(
  scope: Scope,
  driver: Driver,
  { modelUrl = "", plugins = [] as Plugin[] } = {},
): Sandbox {
  const sandbox = createSandboxFor(driver, { modelUrl, plugins });
  scope.defer(() => sandbox.remove());
  scope.defer(() => endHub(sandbox));
  // The hub is detached, so Ctrl-C does not reach it.
  scope.defer(
    onExit(() => {
      const hub = readAddress(findHome(sandbox.env));
      if (hub) process.kill(hub.pid);
    }),
  );
  return sandbox;
}

/** With BENCH_PROFILE set to a folder, the hub writes a processor profile there when it stops. */
export async function startHub(sandbox: Sandbox, bunOptions: string[] = []): Promise<Hub> {
  const folder = process.env.BENCH_PROFILE;
  const profiling = folder ? ["--cpu-prof", "--cpu-prof-md", `--cpu-prof-dir=${resolve(folder)}`] : [];
  await promisify(execFile)(findOpenCode(sandbox.env), [program("start-hub"), ...profiling, ...bunOptions], {
    cwd: sandbox.root,
    env: { ...sandbox.env, BUN_BE_BUN: "1" },
  });
  return hubOf(sandbox);
}

/** Waits for a hub that somebody else starts. */
export async function hubOf({ env }: Sandbox): Promise<Hub> {
  const address = await until("the hub", () => findHub(findHome(env)));
  const call = (name: string, input: unknown, caller: unknown): Promise<unknown> =>
    requestJson(address, `/api/${name}`, { body: { input, caller } });
  return { ...address, call: call as Call };
}

export async function endHub({ env }: Pick<Sandbox, "env">): Promise<void> {
  const hub = await findHub(findHome(env));
  if (hub) await stopHub(findHome(env), hub);
}
