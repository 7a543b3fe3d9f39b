import { isRecord } from "../../contract/records.ts";
import { matches } from "../../host/permissions/wildcards.ts";
import type { Runtime } from "../../host/runtime.ts";
import { rolePrompts } from "../agents.ts";
import { isWorker } from "../worker-tools.ts";
import type { Context } from "./api.ts";

export const workerLimits: Runtime["workerLimits"] = {
  tools: [
    "subagent",
    "todowrite",
    "schedule*",
    "opencode_session_*",
    "opencode_worktree_*",
    "opencode_models",
  ],
  // An edit outside the repository is named by its absolute path.
  outsideFiles: ["/*", "?:/*"],
  asksOutside: false,
};

export function isDeniedToWorkers(tool: string): boolean {
  return workerLimits.tools.some((denied) => matches(tool, denied));
}

/** OpenCode applies the user's config after this, so what they set for one of these agents wins. */
export async function addWorkerAgents(context: Context): Promise<void> {
  const prompts = new Map(rolePrompts());
  await context.agent.transform((agents) => {
    for (const [name, system] of prompts)
      agents.update(name, (agent) => Object.assign(agent, { mode: "primary", hidden: true, system }));
  });
  await context.tool.hook("execute.before", ({ sessionID, tool, input }) => {
    if (!isWorker(sessionID)) return;
    // A rule misses a tool that goes by another's permission, as the removal of a worktree goes by `edit`.
    if (tool.startsWith("opencode_") && isDeniedToWorkers(tool))
      throw new Error(`A worker cannot use ${tool}.`);
    // When such a command ends, OpenCode starts a turn by itself, which nothing would watch or count.
    if (tool === "shell" && isRecord(input) && input.background)
      throw new Error("A worker cannot run a command in the background. Run it in the foreground.");
  });
}
