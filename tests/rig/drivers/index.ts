import { mkdirSync, symlinkSync } from "node:fs";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";
import { createSandbox, type Sandbox } from "../../../src/cli/demo/sandbox.ts";
import type { Reply } from "../../../src/cli/demo/scripted-model-reply.ts";
import type { Driver, Plugin } from "./driver.ts";
import { driverV1 } from "./v1.ts";
import { driverV2 } from "./v2.ts";

export const drivers: Readonly<Record<1 | 2, Driver>> = { 1: driverV1, 2: driverV2 };

export const checkout = join(fileURLToPath(import.meta.url), "..", "..", "..", "..");

export const executableOf = ({ packageName }: Driver): string =>
  join(checkout, "node_modules", packageName, "bin", "opencode.exe");

export function translateReply({ translate }: Driver, reply: Reply): Reply {
  return reply.kind === "answer" ? { ...reply, calls: reply.calls?.map(translate) } : reply;
}

/** A sandbox in which `opencode` is that version. Both packages claim the name in node_modules/.bin. */
export function createSandboxFor(
  driver: Driver,
  options: { modelUrl: string; plugins: readonly Plugin[]; config?: object },
): Sandbox {
  const config = { ...driver.pluginConfig(options.plugins), ...options.config };
  const sandbox = createSandbox({ modelUrl: options.modelUrl, env: process.env, config });
  const bin = join(sandbox.root, "bin");
  mkdirSync(bin);
  symlinkSync(executableOf(driver), join(bin, process.platform === "win32" ? "opencode.exe" : "opencode"));
  return { ...sandbox, env: { ...sandbox.env, PATH: [bin, process.env.PATH].join(delimiter) } };
}
