// The `./server` export. OpenCode 1 calls `server`, and OpenCode 2 calls `setup`, once for each directory.
// This is JavaScript because the desktop app loads plugins with Node.
import { importSource } from "./import-source.js";

export default {
  id: "opencode-team-relay",
  server: async (input, options) => (await importSource("plugin/v1/server.ts")).server(input, options),
  setup: async (context) => (await importSource("plugin/v2/setup.ts")).setup(context),
};
