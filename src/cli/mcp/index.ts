import { finished } from "node:stream/promises";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { createHubClient } from "../../client/hub/client.ts";
import { type Environment, findHome } from "../../contract/home.ts";
import { createMcpServer } from "./server.ts";

/** Serves MCP on standard input and output until the input ends. Calls that are under way are still answered. */
export async function serveMcp(env: Environment): Promise<void> {
  const server = createMcpServer({ call: createHubClient(env).call, home: findHome(env) });
  await server.connect(new StdioServerTransport());
  await finished(process.stdin);
}
