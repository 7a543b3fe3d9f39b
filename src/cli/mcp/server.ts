import { finished } from "node:stream/promises";
import { McpServer, ResourceTemplate } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import {
  CallToolRequestSchema,
  type CallToolResult,
  ListToolsRequestSchema,
  type ReadResourceResult,
  type Tool,
} from "@modelcontextprotocol/sdk/types.js";
import { z } from "zod";
import { withBackgroundHost } from "../../client/background-host.ts";
import { createHubClient } from "../../client/hub/client.ts";
import { RelayError } from "../../contract/errors.ts";
import { type Environment, findHome } from "../../contract/home.ts";
import { parseArguments } from "../../contract/operations/arguments.ts";
import { version } from "../../contract/version.ts";
import { changeTools } from "./change-tools.ts";
import { compatTools } from "./compat-tools.ts";
import { operatorTools } from "./operator-tools.ts";
import { progressReporter } from "./progress.ts";
import { teamTools } from "./team-tools.ts";
import type { HubAccess, McpTool, ToolCall } from "./tool.ts";

const tools = [...teamTools, ...changeTools, ...compatTools, ...operatorTools];
const mimeType = "application/json";

export function createMcpServer(hub: HubAccess): McpServer {
  const mcp = new McpServer({ name: "team-relay", version }, { capabilities: { tools: {} } });

  // Not `registerTool`, whose own validation would refuse what the plugin's tools take, and in other words.
  mcp.server.setRequestHandler(ListToolsRequestSchema, () => ({ tools: tools.map(describe) }));
  mcp.server.setRequestHandler(CallToolRequestSchema, ({ params }, { signal, sendNotification }) => {
    const { report, stop } = progressReporter(params._meta?.progressToken, sendNotification);
    return callTool(hub, params.name, params.arguments, { signal, progress: report }).finally(stop);
  });

  mcp.registerResource(
    "open-tasks",
    "relay://task",
    { description: "The open A2A tasks.", mimeType },
    async (uri) => asResource(uri, await hub.call("task_list", { open: true }, { as: "person" })),
  );
  mcp.registerResource(
    "task",
    new ResourceTemplate("relay://task/{taskId}", { list: undefined }),
    { description: "One A2A task.", mimeType },
    async (uri, { taskId }) => asResource(uri, await hub.call("task_status", { taskId }, { as: "person" })),
  );
  return mcp;
}

function describe({ name, description, input, readOnly }: McpTool): Tool {
  const inputSchema = z.toJSONSchema(input, { unrepresentable: "any" }) as Tool["inputSchema"];
  return { name, description, inputSchema, annotations: { readOnlyHint: readOnly } };
}

async function callTool(
  hub: HubAccess,
  name: string,
  given: unknown,
  call: ToolCall,
): Promise<CallToolResult> {
  try {
    const tool = tools.find((each) => each.name === name);
    if (!tool) {
      const valid = tools.map((each) => each.name).join(", ");
      throw new RelayError("NOT_FOUND", `There is no tool ${name}. There are: ${valid}.`);
    }
    const result = await tool.run(parseArguments(tool.input, given), hub, call);
    return { content: [{ type: "text", text: JSON.stringify(result) }] };
  } catch (error) {
    if (!(error instanceof RelayError)) throw error;
    return { isError: true, content: [{ type: "text", text: `${error.code}: ${error.message}` }] };
  }
}

function asResource(uri: URL, value: object): ReadResourceResult {
  return { contents: [{ uri: uri.href, mimeType, text: JSON.stringify(value) }] };
}

/** Serves MCP on standard input and output until the input ends. Calls that are under way are still answered. */
export async function serveMcp(env: Environment, cwd: string): Promise<void> {
  const server = createMcpServer({
    ...createHubClient(env),
    home: findHome(env),
    cwd,
    withBackgroundHost: (project, use) => withBackgroundHost(env, project, use),
  });
  await server.connect(new StdioServerTransport());
  await finished(process.stdin);
}
