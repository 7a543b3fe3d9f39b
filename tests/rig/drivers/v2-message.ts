import type { Message } from "./driver.ts";

interface Content {
  type: string;
  text?: string;
  name?: string;
  state?: { content?: Content[]; error?: { message: string } };
}

interface Payload {
  text?: string;
  description?: string;
  metadata?: Record<string, unknown>;
  files?: { mime: string; name?: string }[];
}

export interface StoredMessage extends Payload {
  id: string;
  type: string;
  time: { completed?: number };
  content?: Content[];
  retry?: object;
}

export interface InboxItem extends Pick<StoredMessage, "id" | "type" | "time"> {
  payload: Payload;
}

const roles: Record<string, Message["role"]> = { user: "user", assistant: "assistant", synthetic: "notice" };

const textOf = (content: Content[]) =>
  content.flatMap(({ type, text }) => (type === "text" ? [text] : [])).join("\n");

/** Gives nothing for OpenCode's bookkeeping, such as the record of a move or of a turn's end. */
export function readMessage(stored: StoredMessage): Message | undefined {
  const { type, time, content = [], text = textOf(content), description = "", files = [] } = stored;
  const role = roles[type];
  if (!role) return undefined;
  return {
    ...stored,
    role,
    text,
    shown: role === "notice" ? description : text,
    files: files.map(({ mime, name }) => ({ mime, filename: name })),
    completed: time.completed !== undefined,
    toolCalls: content
      .filter((each) => each.type === "tool")
      .map(({ name, state }) => ({
        tool: name,
        output: state?.content && textOf(state.content),
        error: state?.error?.message,
      })),
  };
}
