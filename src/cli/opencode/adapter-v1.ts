import type { Adapter } from "./adapter.ts";
import type { OpenCodeEvent } from "./client.ts";

export const adapterV1: Adapter = {
  serveArguments: ["serve", "--hostname", "127.0.0.1", "--port", "0"],
  loginEnvironment: ({ username, password }) => ({
    OPENCODE_SERVER_USERNAME: username,
    OPENCODE_SERVER_PASSWORD: password,
  }),
  directoryParameter: "directory",
  eventsPath: "/global/event",

  readEvent(sent) {
    const { directory, payload } = sent as { directory?: string; payload: Partial<OpenCodeEvent> };
    const { type, properties } = payload;
    // A payload without properties is OpenCode's replication copy of an event that also arrives plainly.
    return type && properties ? { type, properties, directory } : undefined;
  },

  unload: (client, signal) => client.request("POST", "/global/dispose", { signal }),
};
