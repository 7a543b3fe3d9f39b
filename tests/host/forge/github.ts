import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { onTestFinished } from "vitest";

let tokens = 0;

/** A server on loopback that records its requests. `answer` returns `{status, headers, body}`, or `"hang up"`. */
export async function serve(answer) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const { pathname: path, searchParams: query } = new URL(request.url, "http://localhost");
    const { method, headers } = request;
    const seen = { method, path, query, headers, body: method === "POST" ? await json(request) : undefined };
    const reply = answer(seen);
    requests.push({ ...seen, status: reply.status });
    if (reply === "hang up") return request.socket.destroy();
    const isText = typeof reply.body === "string";
    response.writeHead(reply.status, {
      "content-type": isText ? "text/plain" : "application/json",
      ...reply.headers,
    });
    response.end(isText ? reply.body : JSON.stringify(reply.body));
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}`, requests };
}

/**
 * The repository acme/app on a mock of GitHub Enterprise, as `origin` of the sandbox. Its routes, fields and status
 * codes are those of GitHub's OpenAPI description. Git's side of it is a bare repository on disk.
 */
export async function mockGitHub(box) {
  const token = `token-of-the-test-${++tokens}`;
  const bare = join(box.top, "app.git");
  const git = (...args) =>
    execFileSync("git", ["--git-dir", bare, ...args], { env: box.env, encoding: "utf8" }).trim();
  const tipOf = (branch) => git("for-each-ref", "--format=%(objectname)", `refs/heads/${branch}`);
  const state = {
    pulls: [],
    statuses: [],
    checkRuns: [],
    reviews: [],
    permissions: {},
    logs: {},
    issues: {},
  };
  const storage = await serve(({ path }) => ({ status: 200, body: state.logs[path.slice(1)] }));

  const shown = (pull) => ({
    ...pull,
    head: { ref: pull.branch, sha: pull.staleHead ?? tipOf(pull.branch) },
  });
  const ok = (body) =>
    body === undefined ? { status: 404, body: { message: "Not Found" } } : { status: 200, body };
  const paged = (items, { query }) => {
    const [page, size] = [Number(query.get("page") ?? 1), Number(query.get("per_page") ?? 30)];
    return items.slice((page - 1) * size, page * size);
  };
  const routes = {
    "GET pulls": ({ query }) =>
      ok(
        state.pulls
          .filter(
            (pull) =>
              pull.label === query.get("head") && ["all", pull.state].includes(query.get("state") ?? "open"),
          )
          .map(shown),
      ),
    "POST pulls"({ body: { head: label, ...rest } }) {
      if (state.pulls.some((pull) => pull.label === label && pull.state === "open"))
        return { status: 422, body: { message: "Validation Failed" } };
      const number = state.pulls.length + 1;
      const pull = { ...rest, label, branch: label.split(":")[1], number, state: "open", merged_at: null };
      state.pulls.push({ ...pull, html_url: `${api.url}/acme/app/pull/${number}` });
      return { status: 201, body: shown(state.pulls.at(-1)) };
    },
    "GET pulls/(\\d+)": (_, number) => ok(shown(state.pulls[number - 1])),
    "GET pulls/\\d+/reviews": (request) => ok(paged(state.reviews, request)),
    "GET pulls/\\d+/reviews/(\\d+)/comments": (_, id) =>
      ok(state.reviews.find((each) => each.id === Number(id)).comments ?? []),
    "GET commits/\\w+/status": (request) => ok({ statuses: paged(state.statuses, request) }),
    "GET commits/\\w+/check-runs": (request) => ok({ check_runs: paged(state.checkRuns, request) }),
    "GET actions/jobs/(\\d+)/logs": (_, id) =>
      id in state.logs
        ? { status: 302, headers: { location: `${storage.url}/${id}` }, body: "" }
        : ok(undefined),
    "GET collaborators/([^/]+)/permission": (_, name) =>
      ok(state.permissions[name] && { permission: state.permissions[name] }),
    "GET issues/(\\d+)": (_, number) => ok(state.issues[number]),
  };

  function usualAnswer(request) {
    if (request.headers.authorization !== `token ${token}`) return ok(undefined);
    const line = `${request.method} ${request.path.replace(/^\/api\/v3\/repos\/acme\/\w+\//, "")}`;
    for (const [route, answer] of Object.entries(routes)) {
      const match = new RegExp(`^${route}$`).exec(line);
      if (!match) continue;
      const reply = answer(request, ...match.slice(1));
      if (reply.status !== 200) return reply;
      const etag = `W/"${createHash("sha256").update(JSON.stringify(reply.body)).digest("hex")}"`;
      return {
        ...(request.headers["if-none-match"] === etag ? { status: 304, body: "" } : reply),
        headers: { etag },
      };
    }
    return ok(undefined);
  }

  const api = await serve(
    (request) => github.intercept?.(request, () => usualAnswer(request)) ?? usualAnswer(request),
  );
  box.git("clone", "--quiet", "--bare", "--template=", ".", bare);
  box.git("remote", "add", "origin", `${api.url}/acme/app.git`);
  box.git("config", `url.${bare}.insteadOf`, `${api.url}/acme/app.git`);
  Object.assign(box.env, { GITHUB_SERVER_URL: api.url, GITHUB_TOKEN: token });

  const github = {
    ...api,
    ...state,
    token,
    storage,
    bare,
    git,
    tipOf,
    checkout: { root: box.root, env: box.env },
    /** Set it to answer some requests differently. It gets the request, and a function that gives the usual answer. */
    intercept: undefined,
  };
  return github;
}
