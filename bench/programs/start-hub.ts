import { createHubClient } from "../../src/client/hub/client.ts";

// Runs on OpenCode's Bun, and so starts the hub exactly as the plugin does. Its arguments are options for the hub's Bun.
await createHubClient({ ...process.env, BUN_OPTIONS: process.argv.slice(2).join(" ") }).reach();
process.exit();
