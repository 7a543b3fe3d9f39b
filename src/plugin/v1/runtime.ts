import type { Clock } from "../../contract/clock.ts";
import type { KeyedPrompt, Runtime, Session } from "../../host/runtime.ts";
import { joinModel, splitModel } from "../conversions.ts";
import type { OpenCodeApi, PromptBody, SessionInfo } from "./api.ts";
import { USER_PERMISSION } from "./configuration.ts";
import { seesAllTools } from "./hidden-tools.ts";
import { chatMessageOf, recordOf } from "./history.ts";
import { ascendingId, keyOf } from "./messages.ts";

const FIRST_PAGE = 16;

interface Dependencies {
  api: OpenCodeApi;
  project: string;
  /** The tools that a session is not offered until its own rules allow them. */
  hiddenTools: readonly string[];
  clock: Clock;
}

/** OpenCode 1 as the host's runtime. */
export function createRuntime({ api, project, hiddenTools, clock }: Dependencies): Runtime {
  // Under the same ids, OpenCode stores a message once.
  const sent = new WeakMap<KeyedPrompt, PromptBody>();

  return {
    async session(id) {
      const info = await api.session(id);
      return info && sessionOf(info);
    },

    async openSession({ directory, title, parentID, agent, model, rules }, { key, again }) {
      const candidates = again ? await api.sessions(project, parentID) : [];
      const made = candidates.find(({ metadata }) => metadata?.teamRelay === key);
      const body = {
        title,
        parentID,
        ...(agent && { agent }),
        model: model === undefined ? undefined : splitModel(model),
        permission: rules,
        metadata: { teamRelay: key },
      };
      return sessionOf(made ?? (await api.createSession(directory, body)));
    },

    rename: (session, title) => api.updateSession(session, { title }),

    async revealTools(session) {
      if (session.seesAllTools) return;
      const allows = hiddenTools.map(
        (permission) => ({ permission, pattern: "*", action: "allow" }) as const,
      );
      // Set on the session too, because an agent that allows everything overrides the global rule.
      await api.updateSession(session, {
        permission: [...allows, { permission: USER_PERMISSION, pattern: "*", action: "ask" }],
      });
    },

    prompt(session, prompt) {
      const body = sent.get(prompt) ?? bodyOf(session, prompt, clock.now());
      sent.set(prompt, body);
      return api.prompt(session, body);
    },

    postNotice: (session, notice) =>
      api.prompt(session, { ...bodyOf(session, notice, clock.now()), noReply: true }),

    async readBack(session, key) {
      for (let limit = FIRST_PAGE; ; limit *= 8) {
        const messages = await api.messages(session, limit);
        const start = messages.findIndex(({ parts }) => keyOf(parts) === key);
        if (start >= 0) return recordOf(messages.slice(start + 1), key, clock.now());
        if (messages.length < limit) return undefined;
      }
    },

    async abort(session) {
      await api.abort(session);
      // An abort leaves them listed, and a user would be asked about a turn that is over.
      await api.rejectRequests(session).catch(() => undefined);
    },

    replyToPermission: (session, requestId, allow) => api.replyToPermission(session, requestId, allow),
    isBusy: (session) => api.isBusy(session),
    conversation: async (session, limit) => (await api.messages(session, limit)).map(chatMessageOf),
    agent: (name) => api.agent(name),
    models: () => api.models(),
    mcpServers: () => api.mcpServers(),
    denyUseless: async () => [],
    toast: (toast) => api.toast(toast),
    environment: async () => process.env,

    closeDirectory: (directory) => api.disposeInstance(directory),
    // An edit is named by its path from the worktree's root.
    workerLimits: {
      tools: ["task", "todowrite", "plan_enter", "plan_exit"],
      outsideFiles: ["../*"],
      asksOutside: true,
    },
  };
}

function sessionOf({ id, directory, parentID, title, agent, model, permission = [] }: SessionInfo): Session {
  return {
    id,
    directory,
    parentID,
    title: title?.startsWith("New session - ") ? undefined : title,
    agent,
    model: model && joinModel(model),
    variant: model?.variant,
    rules: permission,
    seesAllTools: seesAllTools(permission),
  };
}

function bodyOf(session: Session, { key, text, files = [], as }: KeyedPrompt, now: number): PromptBody {
  // What a prompt leaves out, OpenCode resets: the agent to `build`, and the variant to none.
  const { agent, model, variant } = as ?? session;
  const ref = model === undefined ? undefined : splitModel(model);
  return {
    messageID: ascendingId("msg", now),
    agent,
    model: ref && { providerID: ref.providerID, modelID: ref.id },
    variant,
    parts: [
      { id: ascendingId("prt", now), type: "text", text, metadata: { teamRelay: key } },
      ...files.map((file) => ({ id: ascendingId("prt", now), type: "file" as const, ...file })),
    ],
  };
}
