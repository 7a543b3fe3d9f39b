import type { ToolCall } from "../../../src/cli/demo/scripted-model-reply.ts";
import type { OpenCodeClient, OpenCodeEvent } from "../../../src/cli/opencode/client.ts";

export type Request = OpenCodeClient["request"];

/** A package's path, alone or with its options. */
export type Plugin = string | readonly [string, object];

export interface SessionOptions {
  readonly directory: string;
  readonly title?: string;
  readonly agent?: string;
  readonly parentID?: string;
  /** The session's own rules, with the tools' names of OpenCode 1. */
  readonly permission?: readonly { permission: string; pattern: string; action: string }[];
}

/** OpenCode's own fields are there too. */
export interface SessionInfo {
  readonly id: string;
  readonly directory: string;
  readonly title?: string;
  readonly parentID?: string;
}

export interface PromptOptions {
  readonly agent?: string;
  /** As in `scripted/spare`. */
  readonly model?: string;
  readonly variant?: string;
  readonly files?: readonly { url: string; mime: string; filename: string }[];
  readonly metadata?: object;
  readonly messageID?: string;
  /** Adds the message and starts no turn. */
  readonly noReply?: boolean;
  /** Goes into the request's body as it is, so it fits only one version. */
  readonly body?: object;
}

/** OpenCode's own fields are there too. */
export interface Message {
  readonly id: string;
  /** Only OpenCode 2 has notices. On OpenCode 1 the relay's notices are user messages. */
  readonly role: "user" | "assistant" | "notice";
  /** All of its text, hidden or not. */
  readonly text: string;
  /** The text that the TUI shows. */
  readonly shown: string;
  readonly metadata?: Readonly<Record<string, unknown>>;
  readonly files: readonly { mime?: string; filename?: string }[];
  /** These are about an assistant message. */
  readonly agent?: string;
  readonly cost?: number;
  readonly completed: boolean;
  readonly toolCalls: readonly { tool?: string; output?: string; error?: string }[];
}

export interface PermissionRequest extends OpenCodeEvent {
  readonly resources: unknown;
  /** What the answer "always" would remember. */
  readonly always: unknown;
}

export interface SessionDriver {
  info(): Promise<SessionInfo>;
  status(): Promise<{ type: "idle" | "busy" | "retry" }>;
  /** Oldest first, and then those that wait for the next turn. */
  messages(): Promise<Message[]>;
  /** Resolves when the turn has ended. */
  prompt(text: string, options?: PromptOptions): Promise<unknown>;
  /** Resolves when OpenCode has accepted the prompt. */
  submit(text: string, options?: PromptOptions): Promise<unknown>;
  /** Resolves when OpenCode has answered the call. An `@path` in the text attaches that file, as in the TUI. */
  command(name: string, text: string, options?: PromptOptions): Promise<unknown>;
  /** Compacts the conversation, as `/compact` does. */
  compact(): Promise<unknown>;
  abort(): Promise<unknown>;
  delete(): Promise<unknown>;
  /** Oldest first. */
  children(): Promise<SessionInfo[]>;
}

export interface ServerDriver {
  /** Makes OpenCode load the directory and its plugins. */
  open(directory: string): Promise<unknown>;
  /** The names of its slash commands. */
  commands(directory: string): Promise<string[]>;
  /** Unloads that directory, or all of them. */
  unload(directory?: string): Promise<unknown>;
  /** Ends all that a test has left going. */
  reset(): Promise<unknown>;
  /** Loads the directory too. */
  createSession(options: SessionOptions): Promise<SessionInfo>;
  sessions(directory: string): Promise<SessionInfo[]>;
  session(info: SessionInfo): SessionDriver;
  pendingPermissions(directory: string): Promise<unknown[]>;
  replyToPermission(asked: OpenCodeEvent, reply: "once" | "always" | "reject"): Promise<unknown>;
  /** Takes one answer for each question. */
  answerQuestion(asked: OpenCodeEvent, answers: (string | string[])[]): Promise<unknown>;
  rejectQuestion(asked: OpenCodeEvent): Promise<unknown>;
  answerApproval(asked: OpenCodeEvent, granted: boolean): Promise<unknown>;
}

/** All that a test does differently on each major version of OpenCode. */
export interface Driver {
  readonly version: 1 | 2;
  /** The npm package that has the executable. */
  readonly packageName: string;
  /** How many model requests a slash command of the relay costs. */
  readonly commandRequests: 0 | 1;
  /** The flags that keep a TUI away from any background service. */
  readonly standaloneFlags: readonly string[];
  /** The names of built-in tools, and a part of what they answer. */
  readonly words: Readonly<Record<"shell" | "subagent" | "patch" | "denied" | "edited", string>>;
  /** The part of OpenCode's config that names these plugins. */
  pluginConfig(plugins: readonly Plugin[]): Record<string, unknown>;
  /** Scripts name built-in tools and their arguments as OpenCode 1 does. This gives the version's own form. */
  translate(call: ToolCall): ToolCall;
  readonly toastEvent: string;
  readonly questionEvent: string;
  /** The event with which the relay asks for what only a user may grant. */
  readonly approvalEvent: string;
  /** Takes a `permission.asked` event. */
  readPermission(asked: OpenCodeEvent): PermissionRequest;
  /** Whether the event says that a turn was aborted. */
  isAbort(event: OpenCodeEvent): boolean;
  connect(request: Request): ServerDriver;
}
