import type { PluginInput } from "@opencode-ai/plugin";
import type { Agent, Config, Model, Provider, SessionStatus } from "@opencode-ai/sdk/v2";
import { RelayError, unlessNotFound } from "../../contract/errors.ts";
import { expandHome } from "../../contract/home.ts";
import type { PermissionRule } from "../../contract/permissions.ts";
import { joinModel, toastOf } from "../conversions.ts";
import { noSuchAgent, notLoadedInWorktree } from "../refusals.ts";
import type { OpenCodeApi, SessionInfo } from "./api.ts";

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
  client: () => PluginInput["client"],
  project: string,
  isLoadedIn: (directory: string) => boolean,
): OpenCodeApi {
  async function request<Data>(
    method: string,
    url: string,
    directory: string,
    rest: { body?: unknown; query?: object } = {},
  ): Promise<Data> {
    // The client that plugins get is the old SDK. It lacks several routes, but its transport takes any.
    const transport = (client() as unknown as { _client: Transport })._client;
    const usesPort = transport.getConfig().baseUrl !== PLACEHOLDER_URL;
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
    session: (id) => request<SessionInfo>("GET", at(id), project).catch(unlessNotFound),
    async createSession(directory, body) {
      // The first request for a directory loads its plugins. Without this one there, no event of the session would arrive.
      if (!isLoadedIn(directory)) await request("GET", "/path", directory);
      if (isLoadedIn(directory)) return request("POST", "/session", directory, { body });
      throw notLoadedInWorktree();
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
    replyToPermission: ({ directory }, id, allow) =>
      request("POST", `/permission/${id}/reply`, directory, { body: { reply: allow ? "once" : "reject" } }),
    async rejectRequests({ id: sessionID, directory }) {
      const open = async (kind: string): Promise<{ id: string }[]> =>
        (await request<{ id: string; sessionID: string }[]>("GET", `/${kind}`, directory)).filter(
          (each) => each.sessionID === sessionID,
        );
      const [[permission], questions] = await Promise.all([open("permission"), open("question")]);
      for (const { id } of questions) await request("POST", `/question/${id}/reject`, directory);
      // Rejecting one rejects all of the session's.
      if (permission)
        await request("POST", `/permission/${permission.id}/reply`, directory, { body: { reply: "reject" } });
    },

    async agent(name) {
      const [agents, config] = await Promise.all([
        request<Agent[]>("GET", "/agent", project),
        request<Config>("GET", "/config", project),
      ]);
      // OpenCode lists the default agent first.
      const agent = agents.find((each) =>
        name ? each.name === name : each.mode !== "subagent" && !each.hidden,
      );
      if (!agent) throw noSuchAgent(name);
      return {
        name: agent.name,
        rules: agent.permission,
        // The plugin sets these two, for which OpenCode looks at no session's rules.
        ownRules: rulesOf(config.agent?.[agent.name]?.permission).filter(
          ({ permission, pattern }) => permission !== "doom_loop" && pattern !== "relay-room",
        ),
        model: agent.model && joinModel(agent.model),
        variant: agent.variant,
      };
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
      const where = (holds: (model: Model) => boolean): string[] =>
        providers.flatMap(({ id, models }) =>
          Object.entries(models).flatMap(([name, model]) => (holds(model) ? `${id}/${name}` : [])),
        );
      // OpenCode's own free provider is always there, so any other is one that the user chose to set up.
      const provider = providers.find(({ id }) => id !== "opencode") ?? providers[0];
      return {
        all: where(() => true),
        preferred: config.model ?? (provider && `${provider.id}/${defaults[provider.id]}`),
        unpriced: where(({ cost }) => !cost.input && !cost.output),
        without: {
          image: where(({ capabilities }) => !capabilities.input.image),
          pdf: where(({ capabilities }) => !capabilities.input.pdf),
        },
      };
    },

    mcpServers: async () => Object.keys((await request<Config>("GET", "/config", project)).mcp ?? {}),

    toast: (toast) => request("POST", "/tui/show-toast", project, { body: toastOf(toast) }),
    disposeInstance: (directory) => request("POST", "/instance/dispose", directory),
  };
}

/** Permissions as a config has them: one action for everything, for a permission, or for each of its patterns. */
function rulesOf(written: Config["permission"] = {}): PermissionRule[] {
  const entriesOf = (value: unknown): [string, unknown][] =>
    typeof value === "string" ? [["*", value]] : Object.entries(value ?? {});
  return entriesOf(written).flatMap(([permission, patterns]) =>
    entriesOf(patterns).map(([pattern, action]) => ({
      permission,
      pattern: expandHome(pattern),
      action: action as PermissionRule["action"],
    })),
  );
}

/** Bun sends even 127.0.0.1 through HTTP_PROXY, unless it is given this option of its own. */
function fetchWithoutProxy(request: Request): Promise<Response> {
  return fetch(request, { proxy: false } as RequestInit);
}
