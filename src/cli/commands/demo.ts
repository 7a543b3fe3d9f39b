import { findHub, stopHub } from "../../client/hub/discovery.ts";
import { findHome } from "../../contract/home.ts";
import type { Context } from "../context.ts";
import { createSample, sampleTask, trySample } from "../demo/sample.ts";
import { createSandbox, type Sandbox } from "../demo/sandbox.ts";
import { startScriptedModel } from "../demo/scripted-model.ts";
import { teamScript } from "../demo/team-script.ts";
import { type ExitCode, exitCodes } from "../exit-codes.ts";
import { findOpenCode } from "../opencode/find.ts";
import { run } from "./run.ts";

const introduction = `This demo's model is scripted: it needs no account, and its costs are made up.
The rest is real: OpenCode, the hub, git, the edits and the failing test.
`;

/** A sample run in a sandbox, which leaves the user's own OpenCode and relay as they are. */
export async function demo(context: Context, signal: AbortSignal): Promise<ExitCode> {
  const { out } = context;
  // The sandbox has an environment of its own.
  const chosen = { TEAM_RELAY_OPENCODE: findOpenCode(context.env) };
  out.text(introduction);
  const model = await startScriptedModel(teamScript);
  const sandbox = createSandbox({ modelUrl: model.url, env: context.env });
  try {
    const cwd = createSample(sandbox);
    out.text(trySample(sandbox, cwd));
    const inSandbox = { ...context, env: { ...sandbox.env, ...chosen }, cwd, ask: undefined };
    const code = await run(inSandbox, sampleTask, { diff: true }, signal);
    const closingNote =
      code === exitCodes.ok
        ? "That was a scripted model. To use your own, run `team-relay install`\nand type /team <task> in OpenCode."
        : "The demo's run goes with its sandbox, so it cannot be resumed.";
    out.text(`\n${closingNote}`);
    return code;
  } finally {
    await model.stop();
    await removeSandbox(sandbox);
  }
}

async function removeSandbox(sandbox: Sandbox): Promise<void> {
  const home = findHome(sandbox.env);
  const hub = await findHub(home);
  if (hub) await stopHub(home, hub);
  await sandbox.remove();
}
