import type { Hooks, ToolContext, ToolDefinition } from "@opencode-ai/plugin";
import catalogue from "./catalogue.json" with { type: "json" };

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
