import type { Method } from "../../../src/cli/opencode/client.ts";
import type { Message, PromptOptions, Request, SessionDriver, SessionInfo } from "./driver.ts";

interface Part {
  type: string;
  text?: string;
  synthetic?: boolean;
  metadata?: Record<string, unknown>;
  mime?: string;
  filename?: string;
  tool?: string;
  state?: { output?: string; error?: string };
}

interface StoredMessage {
  info: {
    id: string;
    role: "user" | "assistant";
    agent: string;
    cost?: number;
    time: { completed?: number };
  };
  parts: Part[];
}

type Statuses = Record<string, Awaited<ReturnType<SessionDriver["status"]>>>;

export function sessionV1(request: Request, { id, directory }: SessionInfo): SessionDriver {
  const send = <Result>(method: Method, path: string, body?: unknown) =>
    request<Result>(method, `/session/${id}${path}`, { directory, body });

  return {
    info: () => send("GET", ""),
    status: async () =>
      (await request<Statuses>("GET", "/session/status", { directory }))[id] ?? { type: "idle" },
    messages: async () => (await send<StoredMessage[]>("GET", "/message")).map(readMessage),
    prompt: (text, options) => send("POST", "/message", promptBody(text, options)),
    submit: (text, options) => send("POST", "/prompt_async", promptBody(text, options)),
    command: (command, text, { files, body, ...rest } = {}) =>
      send("POST", "/command", { command, arguments: text, parts: fileParts(files), ...rest, ...body }),
    compact: () => send("POST", "/summarize", { providerID: "scripted", modelID: "main" }),
    abort: () => send("POST", "/abort"),
    delete: () => send("DELETE", ""),
    async children() {
      const children = await send<(SessionInfo & { time: { created: number } })[]>("GET", "/children");
      return children.sort((a, b) => a.time.created - b.time.created);
    },
  };
}

const fileParts = (files: PromptOptions["files"] = []) => files.map((file) => ({ type: "file", ...file }));

function promptBody(text: string, { model, files, metadata, body, ...rest }: PromptOptions = {}) {
  const [providerID, modelID] = model?.split("/") ?? [];
  return {
    parts: [{ type: "text", text, metadata }, ...fileParts(files)],
    ...(model && { model: { providerID, modelID } }),
    ...rest,
    ...body,
  };
}

function readMessage(stored: StoredMessage): Message {
  const { info, parts } = stored;
  const ofType = (wanted: string) => parts.filter(({ type }) => type === wanted);
  const joined = (some: Part[]) => some.map(({ text }) => text).join("\n");
  return {
    ...stored,
    id: info.id,
    role: info.role,
    text: joined(ofType("text")),
    shown: joined(ofType("text").filter(({ synthetic }) => !synthetic)),
    metadata: ofType("text").find(({ metadata }) => metadata)?.metadata,
    files: ofType("file"),
    agent: info.agent,
    cost: info.cost,
    completed: info.time.completed !== undefined,
    toolCalls: ofType("tool").map(({ tool, state }) => ({
      tool,
      output: state?.output,
      error: state?.error,
    })),
  };
}
