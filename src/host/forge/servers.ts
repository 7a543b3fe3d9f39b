import { outputOf } from "../../client/processes.ts";
import { parseRemoteUrl } from "../../client/remote-url.ts";
import type { Environment } from "../../contract/home.ts";
import { withoutForgeTokens } from "./token-variables.ts";

// Which forges the user has, and the token for each. An API's address always comes from the same source as its token,
// and never from a repository or a task.

const GITHUB = "https://github.com";
const GH_TIMEOUT_MS = 15_000;

export interface Server {
  readonly kind: "github" | "gitea";
  /** The address of its pages, with no slash at the end. */
  readonly url: string;
  readonly api: string;
  readonly token: string | undefined;
}

export interface Repository {
  readonly server: Server;
  readonly owner: string;
  readonly repo: string;
}

/** Undefined unless the address is a repository's, on a forge that the user has. It takes all of git's spellings. */
export async function findRepository(address: string, env: Environment): Promise<Repository | undefined> {
  const url = parseRemoteUrl(address);
  if (!url) return undefined;
  const server = await findServer(url, env);
  if (!server) return undefined;
  const prefix = isWeb(url) ? new URL(server.url).pathname.replace(/\/$/, "") : "";
  const [, owner, repo] =
    /^\/([\w.-]+)\/([\w.-]+?)(?:\.git)?\/?$/.exec(url.pathname.slice(prefix.length)) ?? [];
  return owner && repo ? { server, owner, repo } : undefined;
}

export function webUrlOf({ server, owner, repo }: Repository): string {
  return `${server.url}/${owner}/${repo}`;
}

export function howToSignIn({ kind, url }: Server): string {
  if (kind === "gitea") return "Set GITEA_TOKEN";
  return url === GITHUB
    ? "Set GH_TOKEN or run `gh auth login`"
    : `Run \`gh auth login --hostname ${new URL(url).host}\``;
}

async function findServer(address: URL, env: Environment): Promise<Server | undefined> {
  const named = namedServers(env).filter((server) => serves(server, address));
  const server = named.find(({ token }) => token) ?? named[0];
  if (server?.token || server?.kind === "gitea") return server;
  const candidate =
    server ?? gitHubAt(`https://${isWeb(address) ? address.host : address.hostname}`, undefined);
  const token = candidate.url.startsWith("https:")
    ? await tokenOfGh(new URL(candidate.url).host, env)
    : undefined;
  return token ? { ...candidate, token } : server;
}

/** As `gh` and GitHub Actions read these variables, except that no token goes to a host that is not named with it. */
function namedServers(env: Environment): Server[] {
  const [gitea, actions, enterprise] = [env.GITEA_SERVER_URL, env.GITHUB_SERVER_URL, env.GH_HOST].map(
    serverUrl,
  );
  const [token, enterpriseToken] = [
    env.GH_TOKEN || env.GITHUB_TOKEN,
    env.GH_ENTERPRISE_TOKEN || env.GITHUB_ENTERPRISE_TOKEN,
  ];
  const isTenant = enterprise?.endsWith(".ghe.com");
  const servers: (Server | false)[] = [
    !!gitea && { kind: "gitea", url: gitea, api: `${gitea}/api/v1`, token: env.GITEA_TOKEN?.trim() },
    !!enterprise && enterprise !== GITHUB && !isTenant && gitHubAt(enterprise, enterpriseToken),
    gitHubAt(actions ?? (isTenant ? enterprise : undefined) ?? GITHUB, token),
    gitHubAt(GITHUB, undefined),
  ];
  return servers.filter((server) => server !== false);
}

function gitHubAt(url: string, token: string | undefined): Server {
  const hasOwnHost = url === GITHUB || url.endsWith(".ghe.com");
  return {
    kind: "github",
    url,
    api: hasOwnHost ? url.replace("//", "//api.") : `${url}/api/v3`,
    token: token?.trim(),
  };
}

function serverUrl(written: string | undefined): string | undefined {
  const url = written ? URL.parse(written.includes("://") ? written : `https://${written}`) : null;
  return url && isWeb(url) ? `${url.origin}${url.pathname}`.replace(/\/+$/, "") : undefined;
}

function serves(server: Server, address: URL): boolean {
  if (isWeb(address)) return `${address.origin}${address.pathname}`.startsWith(`${server.url}/`);
  // GitHub offers SSH on port 443 under the name ssh.github.com.
  return (
    address.hostname.toLowerCase().replace(/^ssh\.(?=github\.com$)/, "") === new URL(server.url).hostname
  );
}

function isWeb({ protocol }: URL): boolean {
  return protocol === "https:" || protocol === "http:";
}

/** Without the variables, since `gh` would offer an enterprise token for any host at all. */
function tokenOfGh(host: string, env: Environment): Promise<string | undefined> {
  const options = { env: withoutForgeTokens(env), timeout: GH_TIMEOUT_MS };
  return outputOf("gh", ["auth", "token", `--hostname=${host}`], options);
}
