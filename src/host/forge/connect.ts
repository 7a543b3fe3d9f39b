import type { Api } from "./api.ts";
import type { Forge } from "./forge.ts";
import type { Repository } from "./servers.ts";

/** A rate limit belongs to a token, so all repositories and runs of a process share what is known of it. */
const apis = new Map<string, Api>();

/** Makes no request. Octokit is loaded here, so that only those who use a forge wait for it. */
export async function connect({ server, owner, repo }: Repository): Promise<Forge> {
  const [{ Api }, { gitHub }, { gitea }] = await Promise.all([
    import("./api.ts"),
    import("./github.ts"),
    import("./gitea.ts"),
  ]);
  const key = `${server.api} ${server.token}`;
  const api = apis.get(key) ?? new Api(server);
  apis.set(key, api);
  return (server.kind === "github" ? gitHub : gitea)(api, { owner, repo });
}
