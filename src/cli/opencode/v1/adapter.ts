import type { Adapter, Question } from "../adapter.ts";
import type { OpenCodeEvent } from "../client.ts";
import { config } from "./config.ts";
import { load } from "./load.ts";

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

  load,

  async findRequest(client, { kind, id, directory }) {
    const open = await client.request<{ id: string; questions?: Question[] }[]>("GET", `/${kind}`, {
      directory,
    });
    const request = open.find((each) => each.id === id);
    if (!request) return undefined;
    return {
      questions: request.questions ?? [],
      reply: (body) => client.request("POST", `/${kind}/${id}/reply`, { directory, body }),
    };
  },

  unload: (client, signal) => client.request("POST", "/global/dispose", { signal }),

  config,
  reinstallsUnnamedSpecs: true,
  advice: {
    afterInstall: "Restart OpenCode, then type /team <task>.",
    afterUninstall: "Restart OpenCode to unload it.",
  },
};
