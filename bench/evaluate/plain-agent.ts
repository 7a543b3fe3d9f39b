import { parse } from "jsonc-parser";
import { z } from "zod";
import type { Program } from "../../src/cli/opencode/identify.ts";
import { oneLine } from "../../src/contract/text.ts";
import type { Usage } from "../../src/contract/usage.ts";
import { totalUsage } from "../../src/contract/usage-figures.ts";
import { parseJson } from "../../src/host/checks/scripts.ts";
import type { Attempt } from "./attempt.ts";
import type { Evaluation } from "./evaluation.ts";
import { runToEnd } from "./run-to-end.ts";
import { sandboxAround } from "./sandbox.ts";
import type { Task } from "./tasks.ts";

/** It works alone: it may start no team, and no subagent, whose cost `opencode run` would not report. */
const denied = { task: "deny", "relay_*": "deny", "mcp__relay__*": "deny" };

const count = z.number();
const StepFinish = z.object({
  type: z.literal("step_finish"),
  part: z.object({
    cost: count,
    tokens: z.object({ input: count, output: count, reasoning: count, cache: z.record(z.string(), count) }),
  }),
});

/** The baseline: `opencode run` with the task as its only prompt. Whatever it leaves when it ends counts as accepted. */
export async function runPlainAgent(
  evaluation: Evaluation,
  { executable, major }: Program,
  task: Task,
  directory: string,
): Promise<Attempt> {
  const { trees, options, env } = evaluation;
  const flags = [
    ...(major === 2 ? ["--standalone"] : []),
    ...(options.model ? ["--model", options.model] : []),
  ];
  const config = parse(env.OPENCODE_CONFIG_CONTENT || "{}");
  const variables = {
    OPENCODE_CONFIG_CONTENT: JSON.stringify({ ...config, permission: { ...config?.permission, ...denied } }),
  };
  const before = await trees.snapshot(directory, task.start);
  const { code, stdout, stderr, timedOut } = await runToEnd(
    evaluation,
    [executable, "run", "--auto", "--format", "json", ...flags],
    {
      cwd: directory,
      input: task.message,
      variables,
      sandbox: await sandboxAround(evaluation, directory, "worker"),
    },
  );
  const after = await trees.snapshot(directory, task.start);

  const lines = stdout.trim().split("\n");
  const attempt = { tree: after === before ? undefined : after, usage: totalUsage(lines.flatMap(usageIn)) };
  if (timedOut) return { ...attempt, accepted: false, reason: "out of time" };
  if (code !== 0)
    return { ...attempt, accepted: false, reason: oneLine(`exit ${code}: ${stderr || lines.at(-1)}`, 300) };
  return { ...attempt, accepted: attempt.tree !== undefined };
}

function usageIn(line: string): Usage[] {
  const step = StepFinish.safeParse(parseJson(line)).data?.part;
  if (!step) return [];
  const { cache, ...others } = step.tokens;
  const tokens = [...Object.values(others), ...Object.values(cache)].reduce((sum, each) => sum + each);
  return [{ cost: step.cost, tokens, requests: 1 }];
}
