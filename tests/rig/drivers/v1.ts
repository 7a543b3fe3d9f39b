import type { OpenCodeEvent } from "../../../src/cli/opencode/client.ts";
import type { Driver, Request, ServerDriver, SessionInfo } from "./driver.ts";
import { sessionV1 } from "./v1-session.ts";

export const driverV1: Driver = {
  version: 1,
  packageName: "opencode-ai",
  commandRequests: 1,
  standaloneFlags: [],
  words: {
    shell: "bash",
    subagent: "task",
    patch: "apply_patch",
    denied: "rule which prevents you",
    edited: "Edit applied",
  },
  pluginConfig: (plugin) => ({ plugin }),
  translate: (call) => call,
  toastEvent: "tui.toast.show",
  questionEvent: "question.asked",
  approvalEvent: "permission.asked",
  readPermission: (asked) => ({
    ...asked,
    resources: asked.properties.patterns,
    always: asked.properties.always,
  }),
  isAbort: ({ properties }) => (properties.error as Error | undefined)?.name === "MessageAbortedError",
  connect,
};

function connect(request: Request): ServerDriver {
  const unload = (directory?: string) =>
    request("POST", directory ? "/instance/dispose" : "/global/dispose", { directory });
  const commands = async (directory: string) =>
    (await request<{ name: string }[]>("GET", "/command", { directory })).map(({ name }) => name);
  const respond = (kind: string, { directory, properties }: OpenCodeEvent, verb: string, body?: object) =>
    request("POST", `/${kind}/${properties.id}/${verb}`, { directory, body });

  return {
    open: commands,
    commands,
    unload,
    reset: () => unload(),
    createSession: ({ directory, ...body }) => request("POST", "/session", { directory, body }),
    async sessions(directory) {
      const all = await request<SessionInfo[]>("GET", "/session", { directory });
      return all.filter((session) => session.directory === directory);
    },
    session: (info) => sessionV1(request, info),
    pendingPermissions: (directory) => request("GET", "/permission", { directory }),
    replyToPermission: (asked, reply) => respond("permission", asked, "reply", { reply }),
    answerQuestion: (asked, answers) =>
      respond("question", asked, "reply", { answers: answers.map((answer) => [answer].flat()) }),
    answerApproval: (asked, granted) =>
      respond("permission", asked, "reply", { reply: granted ? "once" : "reject" }),
    rejectQuestion: (asked) => respond("question", asked, "reject"),
  };
}
