import { randomUUID } from "node:crypto";
import type { Environment } from "../../../src/contract/home.ts";
import type { Runtime, Session } from "../../../src/host/runtime.ts";

const MODEL = "scripted/main";

/** Keeps sessions in memory and allows everything. It has no model, so its sessions cannot be prompted. */
export function idleRuntime(env: Environment): Runtime {
  const sessions = new Map<string, Session>();
  const nothing = async (): Promise<undefined> => undefined;
  const refuse = (): Promise<never> => Promise.reject(new Error("This runtime has no model."));
  return {
    session: async (id) => sessions.get(id),
    async openSession(wanted) {
      const session = { rules: [], seesAllTools: false, ...wanted, id: `ses_${randomUUID()}` };
      sessions.set(session.id, session);
      return session;
    },
    prompt: refuse,
    postNotice: refuse,
    rename: nothing,
    revealTools: nothing,
    readBack: nothing,
    abort: nothing,
    toast: nothing,
    closeDirectory: nothing,
    replyToPermission: async () => {},
    isBusy: async () => false,
    conversation: async () => [],
    mcpServers: async () => [],
    denyUseless: async () => [],
    environment: async () => env,
    agent: async (name = "build") => ({
      name,
      rules: [{ permission: "*", pattern: "*", action: "allow" }],
      ownRules: [],
    }),
    models: async () => ({ all: [MODEL], preferred: MODEL, unpriced: [], without: { image: [], pdf: [] } }),
    workerLimits: { tools: [], outsideFiles: [], asksOutside: false },
  };
}
