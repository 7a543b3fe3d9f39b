import type { Attachment } from "../contract/briefs.ts";
import type { EffectInput } from "../contract/effects.ts";
import type { Classification } from "../contract/failures.ts";
import type { Environment } from "../contract/home.ts";
import type { PermissionRule } from "../contract/permissions.ts";
import type { Question } from "../contract/turns.ts";
import type { Usage } from "../contract/usage.ts";

/**
 * All that the host asks of the program that runs its agents. A refusal rejects with OPENCODE_FAILED.
 * An implementation also feeds the host's `Activity` with the events of every session that it can prompt.
 * Before each model request of a session, retries and compactions included, it awaits `Activity.admit`.
 * `tests/e2e/runtime.test.ts` holds each implementation to these comments.
 */
export interface Runtime {
  /** Undefined if it was deleted. Once this resolves, `Activity` knows whether the session is in a turn. */
  session(id: string): Promise<Session | undefined>;
  /** One key gives one session. With `again`, an earlier attempt may have made all or part of it. */
  openSession(session: NewSession, attempt: { key: string; again: boolean }): Promise<Session>;
  rename(session: Session, title: string): Promise<void>;
  /** Shows the session the relay's other tools, from its next turn at the latest. */
  revealTools(session: Session): Promise<void>;

  /**
   * Starts a turn in an idle session, and may resolve before that has begun. The same `prompt` object sent again
   * adds no second message.
   */
  prompt(session: Session, prompt: KeyedPrompt): Promise<void>;
  /** Adds a message to an idle session's chat, and asks no model. Resolves once it is stored. */
  postNotice(session: Session, notice: KeyedPrompt): Promise<void>;
  /**
   * What became of a key, also after a crash or a compaction. Undefined if the session never got it. `waiting` if it
   * may be stored without having entered a turn: only sending it under that same key is then sure not to double it.
   */
  readBack(session: Session, key: string): Promise<TurnRecord | "waiting" | undefined>;
  /** Stops the session's turn, and takes its permission requests and questions off the screen. */
  abort(session: Session): Promise<void>;
  /** Allows a permission request this once, or rejects it. Rejects if the request is no longer open. */
  replyToPermission(session: Session, requestId: string, allow: boolean): Promise<void>;
  /** Only a turn in this process counts. */
  isBusy(session: Session): Promise<boolean>;
  /** The latest `limit` messages or fewer, oldest first, without tool output. */
  conversation(session: Session, limit: number): Promise<ChatMessage[]>;
  /** The variables of the user's shell, as the session's own commands would get them. Runs nothing. */
  environment(sessionID: string): Promise<Environment>;

  /** The named agent, or the default one. Rejects if there is none. */
  agent(name?: string): Promise<Agent>;
  models(): Promise<Models>;
  /** The MCP servers in the user's config. The permission of each of their tools is `<server>_<tool>`. */
  mcpServers(): Promise<string[]>;
  /**
   * Rules that deny those of its own tools and skills for which a worker with these rules has no use, and so keep them
   * out of its model requests. What one of these rules names is left alone.
   */
  denyUseless(rules: readonly PermissionRule[]): Promise<PermissionRule[]>;
  /** May be lost, as when nobody is looking. */
  toast(toast: EffectInput<"toast.show">): Promise<void>;
  /** Frees what it can of a directory that is about to be removed. */
  closeDirectory(directory: string): Promise<void>;

  /** How this runtime's rules name what no worker may do. */
  readonly workerLimits: {
    /** Its tools that hand work to other sessions, or change the session's own mode or directory. */
    tools: readonly string[];
    /** The `edit` patterns that match every file outside the session's worktree. */
    outsideFiles: readonly string[];
    /** Whether its own first rule for `external_directory` asks about every folder. */
    asksOutside: boolean;
  };
}

/** A model is written `provider/model`. */
export interface Models {
  /** Every one that can be used. */
  all: string[];
  /** The one that a new session would get. */
  preferred?: string;
  /** Those whose requests the runtime prices at nothing. */
  unpriced: string[];
  /** Those from whose requests the runtime takes images out, and PDFs. */
  without: Record<"image" | "pdf", string[]>;
}

/** What answers in a session. A model is written `provider/model`. */
export interface AgentChoice {
  agent?: string;
  model?: string;
  variant?: string;
}

export interface Session extends AgentChoice {
  id: string;
  directory: string;
  parentID?: string;
  /** Undefined until a user, a model or the relay has named it. */
  title?: string;
  /** Its own rules, which follow its agent's. In all rules, the shell's permission is called `bash`. */
  rules: PermissionRule[];
  /** Whether `revealTools` has been called for it. */
  seesAllTools: boolean;
}

export interface NewSession extends AgentChoice {
  directory: string;
  title: string;
  /** A child's permission requests show in its parent's view. It inherits none of the parent's rules. */
  parentID?: string;
  rules?: PermissionRule[];
}

export interface KeyedPrompt {
  key: string;
  text: string;
  files?: Attachment[];
  /** Without it, the session keeps its own agent, model and variant. */
  as?: AgentChoice & { agent: string; model: string };
}

export interface Agent extends Omit<AgentChoice, "agent"> {
  name: string;
  /** All that hold for it. */
  rules: PermissionRule[];
  /** Those that the user set on this agent alone. */
  ownRules: PermissionRule[];
}

export interface ChatMessage {
  from: "user" | "assistant" | "relay";
  text: string;
}

export interface TurnRecord {
  replies: Reply[];
  /** Set if the turn ended with an error. An abort is none. */
  failure?: Classification;
  /** Who replied, where the session does not say so itself. */
  answeredBy?: AgentChoice;
  usage: Usage;
  /** Nobody has prompted the session since. */
  isLatest: boolean;
}

/** The result of one model request. */
export interface Reply {
  end: ReplyEnd;
  /** Without reasoning. A compaction's summary is empty. */
  text: string;
}

/**
 * - `answer`: the model has finished.
 * - `continues`: it called a tool, whatever finish reason it gave, so another request follows.
 * - `unfinished`: its stream ended with no reason and no tool call, and the runtime asks again without end.
 * - `truncated`: it reached the model's output limit. The runtime may ask again, or end the turn.
 * - `cut`: it is still streaming, or was stopped.
 */
export type ReplyEnd = "answer" | "continues" | "unfinished" | "truncated" | "cut";

/** A tool call that has ended. All of it is raw. */
export interface ToolResult {
  name: string;
  input: unknown;
  /** Or its error. */
  output: string;
  failed: boolean;
}

/** What happens in a session, in the order in which it happened. */
export type SessionEvent =
  /** A turn has begun, or goes on. */
  | { type: "busy" }
  /**
   * The turn has ended, and the session settles after `graceMs` unless it is busy again by then.
   * `stoppedByUser` says who cut the turn short, if it was.
   */
  | { type: "idle"; graceMs: number; stoppedByUser: boolean }
  /** A prompt that is not the relay's is on its way in. */
  | { type: "prompted"; byUser: boolean }
  /** What will answer the prompt, where a session need not have chosen that before. It comes before `busy`. */
  | { type: "addressed"; agent: string; model: string }
  | { type: "deleted" }
  /** The runtime has dropped the turn and cannot be asked about it, as when it quits. */
  | { type: "dropped" }
  /** It need not end the turn. */
  | { type: "error"; failure: Classification }
  | { type: "retrying"; failure: Classification; waitMs: number }
  | { type: "reply.started" }
  /** May be repeated under one id. */
  | { type: "reply.ended"; id: string; end: ReplyEnd; usage: Usage }
  /** More of a reply's text. */
  | { type: "text"; partId: string; delta: string }
  /** Any other sign of life, such as reasoning or a tool's output. */
  | { type: "progress" }
  /** May be repeated. Until the call has ended, silence is the tool's and not the provider's. */
  | { type: "tool.started"; id: string; name: string; input?: unknown }
  | { type: "tool.ended"; id: string; result: ToolResult }
  /** From the host itself: these of the user's files changed during one of the session's commands. */
  | { type: "checkout.changed"; files: string[] }
  | { type: "asked"; on: "permission" | "question"; requestId: string; what: string; questions?: Question[] }
  | { type: "answered"; requestId: string; refused: boolean };
