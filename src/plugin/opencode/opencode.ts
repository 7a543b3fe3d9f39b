import type {
  AssistantMessage,
  Event,
  Message,
  Part,
  Session,
  SessionCreateData,
  SessionPromptAsyncData,
} from "@opencode-ai/sdk/v2";
import type { EffectInput } from "../../contract/effects.ts";
import type { PermissionRule } from "../../contract/permissions.ts";

export type { AssistantMessage, Event, Part, Session };

export interface StoredMessage {
  info: Message;
  parts: Part[];
}

export type NewSession = NonNullable<SessionCreateData["body"]>;
export type PromptBody = NonNullable<SessionPromptAsyncData["body"]>;
export type SessionPlace = Pick<Session, "id" | "directory">;

/** All that the host asks of OpenCode. A refusal rejects with OPENCODE_FAILED. */
export interface OpenCode {
  /** Undefined if it was deleted. */
  session(id: string): Promise<Session | undefined>;
  createSession(directory: string, body: NewSession): Promise<Session>;
  /** A session's children, or without a parent the directory's latest sessions. */
  sessions(directory: string, parentID?: string): Promise<Session[]>;
  /** Rules are appended to the session's own, and hold from its next turn. */
  updateSession(
    session: SessionPlace,
    body: { title?: string; permission?: PermissionRule[] },
  ): Promise<void>;
  /** The latest `limit` messages, oldest first. */
  messages(session: SessionPlace, limit: number): Promise<StoredMessage[]>;
  /** Only a turn in this process counts. */
  isBusy(session: SessionPlace): Promise<boolean>;
  /** With `noReply` it resolves once the message is stored. Otherwise it resolves before that. */
  prompt(session: SessionPlace, body: PromptBody): Promise<void>;
  abort(session: SessionPlace): Promise<void>;
  /** Takes a permission request or a question off the screen. */
  dismiss(session: SessionPlace, kind: "permission" | "question", requestId: string): Promise<void>;
  /** The effective rules and the model of the named agent, or of the default one. */
  agent(name?: string): Promise<{ name: string; rules: PermissionRule[]; model?: string }>;
  /** Every `provider/model` that can be used, and the one that a new session would get. */
  models(): Promise<{ all: string[]; preferred?: string }>;
  toast(toast: EffectInput<"toast.show">): Promise<void>;
  disposeInstance(directory: string): Promise<void>;
}

export function splitModel(model: string): { providerID: string; modelID: string } {
  const [providerID = "", ...rest] = model.split("/");
  return { providerID, modelID: rest.join("/") };
}
