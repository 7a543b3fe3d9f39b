import { execFileSync } from "node:child_process";
import { createSample } from "../../src/cli/demo/sample.ts";
import type { Sandbox } from "../../src/cli/demo/sandbox.ts";
import { findOpenCode } from "../../src/cli/opencode/find.ts";
import { type OpenCode, startOpenCode } from "../../src/cli/opencode/start.ts";
import type { Plugin } from "../../tests/rig/drivers/driver.ts";
import { checkout } from "../../tests/rig/drivers/index.ts";
import { openHome } from "./home.ts";
import type { Model } from "./model.ts";
import type { Scope } from "./scope.ts";
import { until } from "./waiting.ts";

export const check = "node median.test.js";

/** A repository, open in an OpenCode of its own. */
export interface Project {
  readonly sandbox: Sandbox;
  readonly directory: string;
  readonly opencode: OpenCode;
  /** Titled, so that no request for a title is counted or timed. */
  newSession(): Promise<Session>;
  /** Takes back what a run changed. */
  reset(): void;
}

export interface Session {
  readonly id: string;
  /** Resolves when the turn has ended. */
  prompt(text: string): Promise<unknown>;
  promptAsync(text: string): Promise<unknown>;
  command(command: string, text: string): Promise<unknown>;
  idle(): Promise<unknown>;
}

export async function serve(scope: Scope, { env }: Sandbox, directory: string): Promise<OpenCode> {
  const opencode = await startOpenCode({ executable: findOpenCode(env), directory, env });
  scope.defer(() => opencode.stop());
  return opencode;
}

export async function openProject(
  scope: Scope,
  model: Model,
  kind: "alone" | "with plugin",
): Promise<Project> {
  const plugins: Plugin[] = kind === "alone" ? [] : [[checkout, { checks: [check] }]];
  const sandbox = openHome(scope, model.driver, { modelUrl: model.url, plugins });
  return open(scope, model, sandbox, createSample(sandbox));
}

/** Another repository, with the plugin and no settings. */
export async function openRepository(
  scope: Scope,
  model: Model,
  create: (sandbox: Sandbox) => Promise<string>,
): Promise<Project> {
  const sandbox = openHome(scope, model.driver, { modelUrl: model.url, plugins: [checkout] });
  const project = await open(scope, model, sandbox, await create(sandbox));
  model.play();
  await (await project.newSession()).prompt("Warm up.");
  return project;
}

async function open(scope: Scope, model: Model, sandbox: Sandbox, directory: string): Promise<Project> {
  const opencode = await serve(scope, sandbox, directory);
  const server = model.driver.connect((method, path, options) =>
    opencode.request(method, path, { ...options, signal: AbortSignal.timeout(120_000) }),
  );

  async function newSession(): Promise<Session> {
    const info = await server.createSession({ directory, title: "Bench" });
    const { prompt, submit, command, status } = server.session(info);
    const idle = (): Promise<unknown> =>
      until("an idle session", async () => (await status()).type === "idle");
    return { id: info.id, prompt, promptAsync: submit, command, idle };
  }

  function reset(): void {
    for (const args of [
      ["checkout", "."],
      ["clean", "--force"],
    ])
      execFileSync("git", args, { cwd: directory, env: sandbox.env, stdio: "pipe" });
  }
  return { sandbox, directory, opencode, newSession, reset };
}

/** OpenCode alone and OpenCode with the plugin, started side by side. */
export async function openBoth(scope: Scope, model: Model): Promise<{ alone: Project; withPlugin: Project }> {
  const openWarm = async (kind: "alone" | "with plugin"): Promise<Project> => {
    const project = await openProject(scope, model, kind);
    await (await project.newSession()).prompt("Warm up.");
    return project;
  };
  const [alone, withPlugin] = await Promise.all([openWarm("alone"), openWarm("with plugin")]);
  return { alone, withPlugin };
}
