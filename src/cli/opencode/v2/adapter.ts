import type { Adapter } from "../adapter.ts";
import type { OpenCodeEvent } from "../client.ts";
import { config } from "./config.ts";
import { load } from "./load.ts";
import { findRequest } from "./requests.ts";

interface Location {
  readonly directory: string;
}

export const adapterV2: Adapter = {
  // With --stdio the server hides its password from its shells, and exits when this process does, even if killed.
  serveArguments: ["serve", "--stdio", "--hostname", "127.0.0.1", "--port", "0"],
  loginEnvironment: ({ password }) => ({ OPENCODE_PASSWORD: password }),
  directoryParameter: "location[directory]",
  eventsPath: "/api/event",

  readEvent(sent) {
    const { type, data, location } = sent as {
      type: string;
      data: OpenCodeEvent["properties"];
      location?: Location;
    };
    return { type, properties: data, directory: location?.directory };
  },

  load,
  findRequest,
  // OpenCode 2 unloads everything by itself when it is asked to exit.
  unload: async () => {},

  config,
  reinstallsUnnamedSpecs: false,
  advice: {
    afterInstall: "Type /team <task> in OpenCode. Its background service needs no restart.",
    afterUninstall: "OpenCode unloads it by itself. Before you stop the hub, run `opencode service restart`.",
  },
};
