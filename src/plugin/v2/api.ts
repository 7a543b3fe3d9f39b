import type { Plugin } from "@opencode/plugin";

// OpenCode 2's types, as its plugin context gives them.

export type Context = Plugin.Context;
type Result<Method extends (...given: never[]) => unknown> = Awaited<ReturnType<Method>>;

export type SessionInfo = Result<Context["session"]["get"]>;
export type Message = Result<Context["session"]["context"]>[number];
type AgentInfo = Result<Context["agent"]["get"]>["data"];
export type Rule = AgentInfo["permissions"][number];
export type TurnError = NonNullable<Extract<Message, { type: "assistant" }>["error"]>;
export type Event =
  ReturnType<Context["event"]["subscribe"]> extends AsyncIterable<infer Each> ? Each : never;

/** A server plugin cannot show a toast. It sends this event, and the plugin's part in the TUI shows it. */
export const toastChannel = {
  id: "team-relay",
  methods: {},
  events: { toast: { schema: { type: "object" } } },
} as const;

export const TOAST_EVENT = `rpc.${toastChannel.id}.toast` as const;
