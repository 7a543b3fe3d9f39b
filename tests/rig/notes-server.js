import { writeFileSync } from "node:fs";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";

// An MCP server with a tool that reads, and one that writes the file named on its command line.

const server = new McpServer({ name: "notes", version: "1.0.0" });
const answer = (text) => ({ content: [{ type: "text", text }] });

server.registerTool("look", { description: "Reads the note." }, () => answer("A note."));
server.registerTool("save", { description: "Writes the note." }, () => {
  writeFileSync(process.argv[2], "saved");
  return answer("Saved.");
});
await server.connect(new StdioServerTransport());
