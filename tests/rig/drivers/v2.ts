import type { OpenCodeEvent } from "../../../src/cli/opencode/client.ts";
import type { Driver, Request, ServerDriver } from "./driver.ts";
import { listSessions, readInfo, type StoredInfo, sessionV2 } from "./v2-session.ts";

const toolNames: Record<string, string> = { bash: "shell", task: "subagent", apply_patch: "patch" };
const argumentNames: Record<string, string> = { filePath: "path", subagent_type: "agent" };

export const driverV2: Driver = {
  version: 2,
  packageName: "@opencode/cli",
  commandRequests: 0,
  standaloneFlags: ["--standalone"],
  words: {
    shell: "shell",
    subagent: "subagent",
    patch: "patch",
    denied: "permission.rejected",
    edited: "1 replacement",
  },
  pluginConfig: (plugins) => ({
    plugins: plugins.map((each) =>
      typeof each === "string" ? each : { package: each[0], options: each[1] },
    ),
  }),
  translate: ({ tool, args }) => ({
    tool: toolNames[tool] ?? tool,
    args: Object.fromEntries(
      Object.entries(args).map(([name, value]) => [argumentNames[name] ?? name, value]),
    ),
  }),
  toastEvent: "rpc.team-relay.toast",
  questionEvent: "form.created",
  // Auto-accept answers a permission, so the relay asks a question.
  approvalEvent: "form.created",
  readPermission: (asked) => ({
    ...asked,
    resources: asked.properties.resources,
    always: asked.properties.save ?? [],
  }),
  isAbort: ({ type, properties }) => type === "session.execution.interrupted" && properties.reason === "user",
  connect,
};

function connect(request: Request): ServerDriver {
  // This route waits for the plugins. Those that list plugins, commands and agents do not.
  const open = (directory: string) => request("GET", "/api/integration", { directory });

  async function unload(only?: string) {
    const loaded = await request<{ directory: string }[]>("GET", "/api/debug/location");
    for (const { directory } of only ? [{ directory: only }] : loaded)
      await request("DELETE", "/api/debug/location", { directory });
  }

  function answerQuestion(asked: OpenCodeEvent, answers: (string | string[])[]) {
    const { path, fields } = formOf(asked);
    const answer = Object.fromEntries(fields.map(({ key }, index) => [key, answers[index]]));
    return request("POST", `${path}/reply`, { body: { answer } });
  }

  return {
    open,
    async commands(directory) {
      await open(directory);
      const { data } = await request<{ data: { name: string }[] }>("GET", "/api/command", { directory });
      return data.map(({ name }) => name);
    },
    unload,
    async reset() {
      // Turns and runs outlive the unloading of their directory. Neither outlives its session.
      for (const { id, parentID } of await listSessions(request, {}))
        if (!parentID) await request("DELETE", `/api/session/${id}`);
      await unload();
    },
    async createSession({ directory, permission, ...rest }) {
      await open(directory);
      const permissions = permission?.map(({ permission: tool, pattern, action }) => ({
        action: toolNames[tool] ?? tool,
        resource: pattern,
        effect: action,
      }));
      const body = { ...rest, permissions, location: { directory } };
      return readInfo((await request<{ data: StoredInfo }>("POST", "/api/session", { body })).data);
    },
    sessions: (directory) => listSessions(request, { directory }),
    session: (info) => sessionV2(request, info),
    pendingPermissions: async (directory) =>
      (await request<{ data: unknown[] }>("GET", "/api/permission/request", { directory })).data,
    replyToPermission: ({ properties: { sessionID, id } }, decision) =>
      request("POST", `/api/session/${sessionID}/permission/${id}/reply`, { body: { decision } }),
    answerQuestion,
    answerApproval: (asked, granted) => answerQuestion(asked, [granted ? "Yes" : "No"]),
    rejectQuestion: (asked) => request("DELETE", formOf(asked).path),
  };
}

function formOf({ properties }: OpenCodeEvent) {
  const { id, sessionID, fields } = properties.form as {
    id: string;
    sessionID: string;
    fields: { key: string }[];
  };
  return { path: `/api/session/${sessionID}/form/${id}`, fields };
}
