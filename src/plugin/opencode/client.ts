import type { PluginInput } from "@opencode-ai/plugin";
import type { Agent, Config, Provider, SessionStatus } from "@opencode-ai/sdk/v2";
import { RelayError, unlessNotFound } from "../../contract/errors.ts";
import type { OpenCode, Session } from "./opencode.ts";

/** The address in a client that calls OpenCode inside the process. */
const PLACEHOLDER_URL = "http://localhost:4096";

interface Transport {
  getConfig(): { baseUrl?: string };
  request(options: {
    method: string;
    url: string;
    query: object;
    body?: unknown;
    headers?: object;
    fetch?: (request: Request) => Promise<Response>;
  }): Promise<{
    data?: unknown;
    error?: { message?: string; data?: { message?: string } };
    response: Response;
  }>;
}

/** OpenCode as a plugin reaches it. In the plain TUI there is no port, so every request goes through its own client. */
export function connectToOpenCode(
  client: PluginInput["client"],
  project: string,
  loadedIn: ReadonlySet<string>,
): OpenCode {
  // The client that plugins get is the old SDK. It lacks several routes, but its transport takes any.
  const transport = (client as unknown as { _client: Transport })._client;
  const usesPort = transport.getConfig().baseUrl !== PLACEHOLDER_URL;

  async function request<Data>(
    method: string,
    url: string,
    directory: string,
    rest: { body?: unknown; query?: object } = {},
  ): Promise<Data> {
    const { data, error, response } = await transport.request({
      method,
      url,
      ...(usesPort && { fetch: fetchWithoutProxy }),
      query: { directory, ...rest.query },
      ...(rest.body !== undefined && { body: rest.body, headers: { "Content-Type": "application/json" } }),
    });
    if (response.ok) return data as Data;
    const said = error?.data?.message ?? error?.message ?? `status ${response.status}`;
    throw new RelayError(
      response.status === 404 ? "NOT_FOUND" : "OPENCODE_FAILED",
      `OpenCode refused ${method} ${url}: ${said}`,
    );
  }

  const at = (id: string): string => `/session/${encodeURIComponent(id)}`;

  return {
    session: (id) => request<Session>("GET", at(id), project).catch(unlessNotFound),
    async createSession(directory, body) {
      // The first request for a directory loads its plugins. Without this one there, no event of the session would arrive.
      if (!loadedIn.has(directory)) await request("GET", "/path", directory);
      if (loadedIn.has(directory)) return request("POST", "/session", directory, { body });
      throw new RelayError(
        "OPENCODE_FAILED",
        'Team Relay did not load in the worktree, where a relative path to an ignored folder leads nowhere. Name the plugin by an absolute path, or set isolation to "none", and start a new run.',
      );
    },
    sessions: (directory, parentID) =>
      request("GET", parentID ? `${at(parentID)}/children` : "/session", directory),
    updateSession: ({ id, directory }, body) => request("PATCH", at(id), directory, { body }),
    messages: ({ id, directory }, limit) =>
      request("GET", `${at(id)}/message`, directory, { query: { limit } }),
    isBusy: async ({ id, directory }) =>
      id in (await request<Record<string, SessionStatus>>("GET", "/session/status", directory)),
    prompt: ({ id, directory }, body) =>
      request("POST", `${at(id)}/${body.noReply ? "message" : "prompt_async"}`, directory, { body }),
    abort: ({ id, directory }) => request("POST", `${at(id)}/abort`, directory),
    dismiss: ({ directory }, kind, requestId) =>
      kind === "permission"
        ? request("POST", `/permission/${requestId}/reply`, directory, { body: { reply: "reject" } })
        : request("POST", `/question/${requestId}/reject`, directory),

    async agent(name) {
      const agents = await request<Agent[]>("GET", "/agent", project);
      // OpenCode lists the default agent first.
      const agent = agents.find((each) =>
        name ? each.name === name : each.mode !== "subagent" && !each.hidden,
      );
      if (!agent)
        throw new RelayError(
          "OPENCODE_FAILED",
          `OpenCode has no agent ${name}. Choose another and try again.`,
        );
      const model = agent.model && `${agent.model.providerID}/${agent.model.modelID}`;
      return { name: agent.name, rules: agent.permission, model };
    },

    async models() {
      const [{ providers, default: defaults }, config] = await Promise.all([
        request<{ providers: Provider[]; default: Record<string, string> }>(
          "GET",
          "/config/providers",
          project,
        ),
        request<Config>("GET", "/config", project),
      ]);
      const all = providers.flatMap(({ id, models }) => Object.keys(models).map((model) => `${id}/${model}`));
      // OpenCode's own free provider is always there, so any other is one that the user chose to set up.
      const provider = providers.find(({ id }) => id !== "opencode") ?? providers[0];
      return { all, preferred: config.model ?? (provider && `${provider.id}/${defaults[provider.id]}`) };
    },

    toast: (toast) =>
      request("POST", "/tui/show-toast", project, {
        body: { title: "Team Relay", duration: toast.variant === "info" ? 5000 : 12_000, ...toast },
      }),
    disposeInstance: (directory) => request("POST", "/instance/dispose", directory),
  };
}

/** Bun sends even 127.0.0.1 through HTTP_PROXY, unless it is given this option of its own. */
function fetchWithoutProxy(request: Request): Promise<Response> {
  return fetch(request, { proxy: false } as RequestInit);
}
