import { existsSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import type { Method } from "../../../src/cli/opencode/client.ts";
import type { PromptOptions, Request, SessionDriver, SessionInfo } from "./driver.ts";
import { type InboxItem, readMessage, type StoredMessage } from "./v2-message.ts";

export type StoredInfo = Omit<SessionInfo, "directory"> & { location: { directory: string } };

const PAGE_SIZE = 200;

export const readInfo = (stored: StoredInfo): SessionInfo => ({
  ...stored,
  directory: stored.location.directory,
});

export async function listSessions(request: Request, filter: Record<string, string>) {
  // `request` would take a `directory` for the location, which this route does not read.
  const query = new URLSearchParams({ ...filter, limit: String(PAGE_SIZE) });
  type Listed = StoredInfo & { time: { created: number } };
  const { data } = await request<{ data: Listed[] }>("GET", `/api/session?${query}`);
  return data.sort((a, b) => a.time.created - b.time.created).map(readInfo);
}

export function sessionV2(request: Request, { id, directory }: SessionInfo): SessionDriver {
  const send = (method: Method, path: string, body?: unknown) =>
    request(method, `/api/session/${id}${path}`, { body });
  const get = async <Data>(path: string) => ((await send("GET", path)) as { data: Data }).data;
  const wait = () => request("POST", `/api/experimental/session/${id}/wait`);

  async function history(query = "order=asc"): Promise<StoredMessage[]> {
    const page = await send("GET", `/message?limit=${PAGE_SIZE}&${query}`);
    const { data, cursor } = page as { data: StoredMessage[]; cursor: { next?: string } };
    return data.length < PAGE_SIZE ? data : [...data, ...(await history(`cursor=${cursor.next}`))];
  }

  /** The agent and the model belong to the session, and the TUI sets them before it sends. */
  async function select({ agent, model, variant }: PromptOptions) {
    if (agent && agent !== (await get<{ agent?: string }>("")).agent) await send("POST", "/agent", { agent });
    if (!model && !variant) return;
    const [providerID, modelID] = (model ?? "scripted/main").split("/");
    await send("POST", "/model", { model: { providerID, id: modelID, variant } });
  }

  async function submit(text: string, options: PromptOptions = {}) {
    const { messageID, metadata, noReply, body } = options;
    await select(options);
    const files = attachments(options);
    return send("POST", "/prompt", { id: messageID, text, files, metadata, resume: !noReply, ...body });
  }

  return {
    info: async () => readInfo(await get("")),
    async status() {
      const { data: running } = await request<{ data: object }>("GET", "/api/session/active");
      if (!(id in running)) return { type: "idle" };
      const [last] = await get<StoredMessage[]>("/message?type=assistant&order=desc&limit=1");
      return { type: last?.retry ? "retry" : "busy" };
    },
    async messages() {
      // In this order, an item that leaves the inbox meanwhile is seen twice, and never missed.
      const inbox = await get<InboxItem[]>("/inbox");
      const stored = await history();
      const waiting = inbox
        .filter((item) => !stored.some((message) => message.id === item.id))
        .map(({ payload, ...item }) => ({ ...item, ...payload }));
      return [...stored, ...waiting].flatMap((message) => readMessage(message) ?? []);
    },
    async prompt(text, options) {
      await submit(text, options);
      if (!options?.noReply) await wait();
    },
    submit,
    async command(name, text, options = {}) {
      await select(options);
      const files = [...mentions(text, directory), ...attachments(options)];
      return send("POST", "/command", { name, text, files, ...options.body });
    },
    compact: () => send("POST", "/compact", {}).then(wait),
    abort: () => send("POST", "/interrupt"),
    delete: () => send("DELETE", ""),
    children: () => listSessions(request, { parentID: id }),
  };
}

const attachments = ({ files = [] }: PromptOptions) =>
  files.map(({ url, filename }) => ({ uri: url, name: filename }));

/** On OpenCode 2 it is the TUI that turns `@path` into an attachment. */
function mentions(text: string, directory: string) {
  return [...text.matchAll(/@([\w./-]*\w)/g)]
    .filter(([, name = ""]) => existsSync(join(directory, name)))
    .map(({ 0: mention, 1: name = "", index: start }) => ({
      uri: pathToFileURL(join(directory, name)).href,
      name,
      mention: { start, end: start + mention.length, text: mention },
    }));
}
