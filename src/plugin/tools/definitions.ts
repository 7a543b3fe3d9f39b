import { join } from "node:path";
import type { Hooks, ToolContext, ToolDefinition } from "@opencode-ai/plugin";
import { openCodeConfigFolder } from "../../contract/home.ts";
import { projectFolders, readLayer } from "../../contract/settings/files.ts";
import catalogue from "./catalogue.json" with { type: "json" };
import { everydayTools, type Toolset } from "./toolset.ts";

// The catalogue is generated from the table of operations, so that loading the plugin does not load zod.

type Execute = (name: string, given: Record<string, unknown>, context: ToolContext) => Promise<string>;

export function toolHooks(prefix: string, execute: Execute): Pick<Hooks, "tool" | "tool.definition"> {
  const tools = new Map(
    Object.entries(catalogue).map(([name, tool]) => [`${prefix}${name}`, { name, ...tool }]),
  );
  const definitions = [...tools].map(([id, { name, description, parameters }]): [string, ToolDefinition] => [
    id,
    {
      description,
      // OpenCode takes JSON Schema here as well as zod, but then counts every argument as required.
      args: parameters.properties as unknown as ToolDefinition["args"],
      execute: (given, context) => execute(name, given, context),
    },
  ]);
  return {
    tool: Object.fromEntries(definitions),
    async "tool.definition"({ toolID }, definition) {
      const tool = tools.get(toolID);
      if (tool) Object.assign(definition, { jsonSchema: tool.parameters });
    },
  };
}

export async function toolsetFor(project: string, options: unknown): Promise<Toolset> {
  const { tools, toolNames } = (await toolSettings(project, options)) ?? {};
  const prefix = toolNames === "namespaced" ? "mcp__relay__" : "relay_";
  const rest = Object.keys(catalogue).filter((name) => !everydayTools.includes(name));
  return { prefix, hidden: tools === "all" ? [] : rest.map((name) => `${prefix}${name}`) };
}

/** Few people set these, so the settings are validated at start-up only if one of the two is there. */
async function toolSettings(
  project: string,
  options: unknown,
): Promise<{ tools: string; toolNames: string } | undefined> {
  const { env } = process;
  const folders = [
    openCodeConfigFolder(env),
    ...projectFolders(project).map((folder) => join(folder, ".opencode")),
  ];
  const written = [options, ...folders.map((folder) => readLayer(folder)?.written)];
  if (!written.some((layer) => "tools" in Object(layer) || "toolNames" in Object(layer))) return undefined;
  try {
    return (await import("../../contract/settings/load.ts")).loadSettings({ env, project, options }).settings;
  } catch {
    // OpenCode prints nothing when a plugin fails to load. Starting a run reads them again, and says what is wrong.
    return undefined;
  }
}
