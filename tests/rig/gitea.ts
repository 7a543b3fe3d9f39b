import { execFile, spawn } from "node:child_process";
import { chownSync, mkdtempSync, openSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { onExit } from "signal-exit";
import { afterAll, beforeAll, beforeEach } from "vitest";
import which from "which";
import { eventually } from "./eventually.ts";
import { freePort, kill } from "./processes.ts";

const program = which.sync("gitea", { nothrow: true });

/** Gitea refuses to run as root. */
const NOBODY = 65_534;
const account = process.getuid?.() === 0 ? { uid: NOBODY, gid: NOBODY } : {};

const PASSWORD = "only-for-this-test";

/** The repositories' owner, whose token the product gets. */
export const OWNER = "owner";

const configuration = (folder: string, port: number) => `WORK_PATH = ${folder}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${port}
ROOT_URL = http://127.0.0.1:${port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[indexer]
ISSUE_INDEXER_TYPE = db
[queue]
TYPE = channel
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Warn
`;

/**
 * Shares one real Gitea among a file's tests, on loopback and offline. Where it is not installed, they are skipped.
 * Call it before `useRig`, and pass `gitea.env` to that: the variables are filled in before OpenCode starts.
 */
export function useGitea() {
  const env = { GITEA_SERVER_URL: "", GITEA_TOKEN: "" };
  const tokens = new Map<string, string>();
  let stop = async () => {};
  let repositories = 0;

  async function send(method: string, path: string, body: object | undefined, authorization: string) {
    const response = await fetch(`${env.GITEA_SERVER_URL}/api/v1${path}`, {
      method,
      headers: { authorization, "content-type": "application/json" },
      body: body && JSON.stringify(body),
    });
    const text = await response.text();
    if (!response.ok) throw new Error(`Gitea answered ${method} ${path} with ${response.status}: ${text}`);
    return text && JSON.parse(text);
  }

  const api = (method: string, path: string, body?: object, user = OWNER) =>
    send(method, path, body, `token ${tokens.get(user)}`);

  async function signIn(name: string) {
    const basic = `Basic ${btoa(`${name}:${PASSWORD}`)}`;
    tokens.set(name, (await send("POST", `/users/${name}/tokens`, { name, scopes: ["all"] }, basic)).sha1);
  }

  async function addUser(username: string) {
    if (tokens.has(username)) return;
    const user = {
      username,
      email: `${username}@example.com`,
      password: PASSWORD,
      must_change_password: false,
    };
    await api("POST", "/admin/users", user);
    await signIn(username);
  }

  beforeAll(async () => {
    if (!program) return;
    const folder = realpathSync(mkdtempSync(join(tmpdir(), "gitea-")));
    const [config, log] = [join(folder, "app.ini"), join(folder, "gitea.log")];
    const port = await freePort();
    writeFileSync(config, configuration(folder, port));
    if (account.uid) for (const path of [folder, config]) chownSync(path, NOBODY, NOBODY);
    const options = { ...account, cwd: folder, env: { PATH: process.env.PATH, HOME: folder } };

    const output = openSync(log, "w");
    const server = spawn(program, ["web", "--config", config], {
      ...options,
      stdio: ["ignore", output, output],
    });
    const forget = onExit(() => void server.kill("SIGKILL"));
    stop = async () => {
      await kill(server.pid);
      forget();
      rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
    };
    env.GITEA_SERVER_URL = `http://127.0.0.1:${port}`;
    const answers = async () =>
      server.exitCode !== null || (await fetch(`${env.GITEA_SERVER_URL}/api/healthz`)).ok;
    await eventually(answers, { what: "Gitea to start", timeout: 150_000 });
    if (server.exitCode !== null) throw new Error(`Gitea did not start:\n${readFileSync(log, "utf8")}`);

    const owner = ["--username", OWNER, "--password", PASSWORD, "--email", `${OWNER}@example.com`];
    const create = ["admin", "user", "create", "--admin", "--must-change-password=false", ...owner];
    await promisify(execFile)(program, [...create, "--config", config], options);
    await signIn(OWNER);
    env.GITEA_TOKEN = tokens.get(OWNER);
  });
  beforeEach((context) =>
    context.skip(!program, "gitea is not installed, so pull requests cannot be tested"),
  );
  afterAll(() => stop());

  /** Makes a repository, adds it to a checkout as `origin`, and pushes `main`. The checkout gets no credentials. */
  async function host({ git }: { git(...args: string[]): string }, { isPrivate = false } = {}) {
    const name = `project-${++repositories}`;
    const url = `${env.GITEA_SERVER_URL}/${OWNER}/${name}`;
    const inRepository: typeof api = (method, path, ...rest) =>
      api(method, `/repos/${OWNER}/${name}${path}`, ...rest);
    /** Git in the checkout, signed in as the owner. */
    const signedIn = (...args: string[]) =>
      git("-c", `http.extraHeader=Authorization: token ${env.GITEA_TOKEN}`, ...args);
    await api("POST", "/user/repos", { name, private: isPrivate, default_branch: "main" });
    git("remote", "add", "origin", `${url}.git`);
    signedIn("push", "--quiet", "--set-upstream", "origin", "main");

    return {
      url,
      api: inRepository,
      git: signedIn,
      /** Open and closed ones, newest first. */
      pullRequests: () => inRepository("GET", "/pulls?state=all"),
      tipOf: (branch: string) => signedIn("ls-remote", "origin", `refs/heads/${branch}`).split("\t")[0],
      setStatus: (
        commit: string,
        state: "failure" | "success" | "pending",
        description = "",
        context = "ci",
      ) => inRepository("POST", `/statuses/${commit}`, { state, description, context }),
      async requestChanges(number: number, by: { user: string; access: "read" | "write" }, review: object) {
        await addUser(by.user);
        await inRepository("PUT", `/collaborators/${by.user}`, { permission: by.access });
        return inRepository(
          "POST",
          `/pulls/${number}/reviews`,
          { event: "REQUEST_CHANGES", ...review },
          by.user,
        );
      },
    };
  }

  return { env, host };
}
