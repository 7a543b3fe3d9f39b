import type {
  AssistantMessage,
  Event,
  Message,
  Part,
  Session,
  SessionCreateData,
  SessionPromptAsyncData,
} from "@opencode-ai/sdk/v2";
import type { PermissionRule } from "../../contract/permissions.ts";
import type { Runtime } from "../../host/runtime.ts";

export type { AssistantMessage, Event, Part };
export type SessionInfo = Session;

export interface StoredMessage {
  info: Message;
  parts: Part[];
}

type NewSession = NonNullable<SessionCreateData["body"]>;
export type PromptBody = NonNullable<SessionPromptAsyncData["body"]>;
type SessionPlace = Pick<Session, "id" | "directory">;

/** The routes of OpenCode 1 that its runtime uses. A refusal rejects with OPENCODE_FAILED. */
export interface OpenCodeApi
  extends Pick<Runtime, "replyToPermission" | "agent" | "models" | "mcpServers" | "toast"> {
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
  /** Rejects the session's open permission requests and questions. */
  rejectRequests(session: SessionPlace): Promise<void>;
  disposeInstance(directory: string): Promise<void>;
}
