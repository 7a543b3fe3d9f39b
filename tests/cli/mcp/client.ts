import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { InMemoryTransport } from "@modelcontextprotocol/sdk/inMemory.js";
import { onTestFinished } from "vitest";
import { createMcpServer } from "../../../src/cli/mcp/server.ts";
import { homeAt } from "../../../src/contract/home.ts";

/** The official client. `use` resolves with a tool's JSON, or rejects with its refusal. */
export async function connectClient(transport) {
  const client = new Client({ name: "test", version: "1" });
  await client.connect(transport);
  onTestFinished(() => client.close());
  async function use(name, input = {}, options = undefined) {
    const { content, isError } = await client.callTool({ name, arguments: input }, undefined, options);
    if (isError) throw new Error(content[0].text);
    return JSON.parse(content[0].text);
  }
  return { client, use };
}

/** A client of a server in this process. */
export async function clientOf({ call }, access = {}) {
  const [near, far] = InMemoryTransport.createLinkedPair();
  await createMcpServer({ call, home: homeAt("no-such-home"), ...access }).connect(far);
  return connectClient(near);
}
