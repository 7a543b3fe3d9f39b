import type { ToolContext, ToolDefinition } from "@opencode-ai/plugin";
import { z } from "zod";
import { text } from "../../contract/operations/arguments.ts";
import { operations } from "../../contract/operations/index.ts";
import type { Operation } from "../../contract/operations/operation.ts";

/** The one tool that is no operation of the hub: the host prepares the run, and then calls `run_create`. */
export const teamStart = {
  summary: "Hand a coding task to a planner, implementer and reviewer. Only if the user asks for a team.",
  input: z.strictObject({ task: text }),
};

/** Each operation that a model may call is a tool. */
export const toolTable: Record<string, Pick<Operation, "summary" | "input">> = {
  team_start: teamStart,
  ...Object.fromEntries(
    Object.entries<Operation>(operations).filter(([, { callers }]) => callers.includes("model")),
  ),
};

export function defineTools(
  prefix: string,
  execute: (name: string, input: Record<string, unknown>, context: ToolContext) => Promise<string>,
): Record<string, ToolDefinition> {
  return Object.fromEntries(
    Object.entries(toolTable).map(([name, { summary, input }]) => [
      `${prefix}${name}`,
      {
        description: summary,
        // The plugin API is typed against its own copy of zod.
        args: input.shape as unknown as ToolDefinition["args"],
        execute: (given, context) => execute(name, given, context),
      },
    ]),
  );
}
