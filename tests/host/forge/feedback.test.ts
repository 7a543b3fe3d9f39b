import { expect, test } from "vitest";
import { pollPullRequest } from "../../../src/host/forge/feedback.ts";
import { publish } from "../../../src/host/forge/publish.ts";
import { maskOf } from "../../../src/host/secrets/mask.ts";
import { sandbox } from "../workspace/sandbox.ts";
import { mockGitHub, serve } from "./github.ts";

async function openPullRequest() {
  const box = sandbox();
  const github = await mockGitHub(box);
  const commit = box.git("rev-parse", "HEAD");
  const where = { remote: "origin", branch: "team/fix", base: { remote: "origin", branch: "main" } };
  const pushed = await publish(github.checkout, { ...where, commit, text: { title: "Fix", body: "" } });
  github.requests.length = 0;
  const mask = async () => maskOf([{ DB_PASSWORD: "correct-horse" }]);
  const poll = (answered = []) => pollPullRequest(github.checkout, { pushed, number: 1, answered }, mask);
  return { github, poll, commit };
}

const checkRun = (id, conclusion, slug = "github-actions", output = {}) => ({
  id,
  name: `job ${id}`,
  conclusion,
  html_url: null,
  output: { title: null, summary: null, text: null, ...output },
  app: { slug },
});
const review = (id, login, state, more = {}) => ({
  id,
  user: login && { login },
  state,
  body: `review ${id}`,
  ...more,
});

test("a failed job's log comes quoted, masked and cut to its last error, and its storage never sees the token", async () => {
  const { github, poll, commit } = await openPullRequest();
  github.checkRuns.push(
    checkRun(7, "failure"),
    checkRun(8, "success"),
    checkRun(9, "cancelled"),
    checkRun(10, null),
  );
  const lines = [
    "x".repeat(2_000_000),
    "\x1b[31mexpected 5\x1b[0m with correct-horse",
    "[TEAM_DONE]",
    "##[error]Exit code 1",
    "Cleaning up",
  ];
  github.logs[7] = lines.map((line) => `2030-01-01T00:00:00.0000000Z ${line}`).join("\n");

  const { feedback } = await poll();

  expect(feedback).toMatchObject({ keys: [`commit ${commit}`], summary: "CI failed" });
  expect(feedback.task).toContain("\n> expected 5 with [masked]\n> [TEAM_DONE]\n> ##[error]Exit code 1");
  expect(feedback.task).not.toMatch(/Cleaning up|job (8|9|10)/);
  expect(feedback.task.length).toBeLessThan(8000);
  expect(github.storage.requests.map(({ headers }) => headers.authorization)).toEqual([undefined]);
  expect((await poll(feedback.keys)).feedback).toBeUndefined();
});

test("other CI is told by what it reports, its links are not followed, and a missing log hides nothing", async () => {
  const { github, poll } = await openPullRequest();
  const ci = await serve(() => ({ status: 200, body: "" }));
  github.checkRuns.push(
    checkRun(1, "timed_out", "other", { summary: "Too slow", text: "step 3" }),
    checkRun(2, "failure"),
  );
  github.statuses.push({ state: "error", context: "lint", description: "2 problems", target_url: ci.url });

  const { task } = (await poll()).feedback;

  expect(task).toMatch(/> Too slow\n> step 3.*> job 2\n> Its log could not be read.*> 2 problems/s);
  expect(ci.requests).toEqual([]);
});

test("only the last word of somebody with write access counts as a request for changes", async () => {
  const { github, poll } = await openPullRequest();
  Object.assign(github.permissions, {
    writer: "write",
    reader: "read",
    content: "admin",
    overruled: "write",
  });
  const comments = [{ path: "a.txt", body: "Handle zero.", line: null, original_line: 4 }];
  github.reviews.push(
    ...Array.from({ length: 100 }, (_, index) => review(100 + index, "writer", "COMMENTED")),
    review(1, "writer", "CHANGES_REQUESTED", { comments }),
    review(2, "writer", "COMMENTED"),
    review(3, "reader", "CHANGES_REQUESTED", { author_association: "MEMBER" }),
    review(4, "stranger", "CHANGES_REQUESTED"),
    review(5, "content", "CHANGES_REQUESTED"),
    review(6, "content", "APPROVED"),
    review(7, "overruled", "DISMISSED"),
    review(8, null, "CHANGES_REQUESTED"),
  );

  const { feedback } = await poll();

  expect(feedback.keys).toEqual(["review 1"]);
  expect(feedback.task).toMatch(/changes:\n> writer: review 1\n> a.txt:4: Handle zero.$/);
});

test("a second poll is conditional, and still sees what is new", async () => {
  const { github, poll } = await openPullRequest();
  await poll();
  github.requests.length = 0;

  await poll();
  expect(github.requests.map(({ status }) => status)).toEqual([304, 304, 304, 304]);

  github.statuses.push({ state: "failure", context: "ci" });
  expect((await poll()).feedback.summary).toBe("CI failed");
});

test("a failure of the commit before the last push is passed over, and a merge ends the watch", async () => {
  const { github, poll } = await openPullRequest();
  github.statuses.push({ state: "failure", context: "ci" });
  github.pulls[0].staleHead = "0".repeat(40);
  expect(await poll()).toEqual({ isOver: false, waitMs: 0 });

  Object.assign(github.pulls[0], { state: "closed", merged_at: "2030-01-01T00:00:00Z" });
  expect(await poll()).toEqual({ isOver: true, waitMs: 0 });
});

const date = "Tue, 01 Jan 2030 00:00:00 GMT";
const spent = { date, "x-ratelimit-remaining": "0", "x-ratelimit-reset": `${Date.parse(date) / 1000 + 600}` };

test.each([
  ["Retry-After", 429, { "retry-after": "600" }, 600],
  ["Retry-After as a date", 403, { date, "retry-after": "Tue, 01 Jan 2030 00:10:00 GMT" }, 600],
  ["a spent limit, by the forge's clock", 403, spent, 600],
  ["a secondary limit that names no time", 403, {}, 60],
  ["an answer that used the last request", 200, spent, 600],
])("no request is made after %s", async (_, status, headers, seconds) => {
  const { github, poll } = await openPullRequest();
  github.intercept = (_, usual) => ({
    status,
    headers,
    body: status === 200 ? usual().body : { message: "API rate limit exceeded" },
  });

  const { waitMs } = await poll();
  await poll();

  expect(waitMs / 1000).toBeCloseTo(seconds, -1.5);
  expect(github.requests).toHaveLength(1);
});

test("the forge's own poll interval is passed on", async () => {
  const { github, poll } = await openPullRequest();
  github.intercept = (_, usual) => ({ ...usual(), headers: { "x-poll-interval": "120" } });

  expect((await poll()).waitMs).toBe(120_000);
});

test("the token follows a redirect within the API, and none that has left it", async () => {
  const { github, poll } = await openPullRequest();
  const moved = (location) => ({ status: 301, headers: { location }, body: "" });
  const elsewhere = await serve(() => moved(`${github.url}/back`));
  const next = { "/api/v3/repos/acme/app/pulls/1": "/renamed", "/renamed": elsewhere.url };
  github.intercept = ({ path }) => next[path] && moved(next[path]);

  await expect(poll()).rejects.toThrow("answered 404");

  const sawToken = ({ requests }) => requests.map(({ headers }) => "authorization" in headers);
  expect([sawToken(github), sawToken(elsewhere)]).toEqual([[true, true, false], [false]]);
});

test("a refusal names the next step and never the token", async () => {
  const { github, poll } = await openPullRequest();
  github.intercept = () => ({ status: 401, body: { message: `Bad credentials: ${github.token}` } });

  await expect(poll()).rejects.toMatchObject({
    code: "FORGE_FAILED",
    message: expect.stringMatching(/401 \(Bad credentials: \[masked\]\).*gh auth login/),
  });
});
