import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { pollPullRequest } from "../../src/host/forge/feedback.ts";
import { publish } from "../../src/host/forge/publish.ts";
import { sandbox } from "../host/workspace/sandbox.ts";
import { useGitea } from "../rig/gitea.ts";
import { eventually, fixSum, shell, useRig } from "../rig/index.ts";
import { accept, callHub, done, handIn, openRun, plan, requestsOf, startTeam } from "../rig/team.ts";

const gitea = useGitea();
const rig = useRig({ env: gitea.env });

test("an issue becomes a pull request, whose failed status one follow-up fixes with two OpenCodes open", async () => {
  const project = await rig.project({ settings: { land: "pr", pullRequests: { pollEvery: "1s" } } });
  const repository = await gitea.host(project, { isPrivate: true });
  const issue = await repository.api("POST", "/issues", {
    title: "Sum subtracts",
    body: "Fixes #1. Ask @owner.",
  });
  const message = "Make sum add\n\nFixes #1 for @owner";
  rig.script({
    planner: [plan],
    implementer: [fixSum, shell("env"), done({ note: "Done.", commit: message })],
    reviewer: [accept],
  });

  const run = await startTeam(rig, project, { task: issue.html_url });
  expect((await run.needs("command_approval")).reason).toContain("only you can allow");
  await run.intervene("approve");
  const { branch, pullRequest } = (await run.ended()).detail.landing.pushed;

  expect(requestsOf(rig, "planner")[0].text).toContain("> Sum subtracts");
  expect(await run.report()).toContain(pullRequest.url);
  expect(await repository.pullRequests()).toMatchObject([
    { head: { ref: branch }, body: expect.stringContaining("npm test: passed") },
  ]);
  const requests = JSON.stringify(rig.requests);
  expect([requests.includes("GITEA_SERVER_URL="), requests.includes("GITEA_TOKEN=")]).toEqual([true, false]);

  await rig.driver.connect((await rig.secondOpenCode()).request).open(project.dir);
  rig.script({
    planner: done({ note: "Add a comment." }),
    implementer: [shell("echo '// Adds.' >> sum.js"), handIn],
    reviewer: [accept],
  });
  const first = repository.tipOf(branch);
  await repository.setStatus(first, "failure", "sum.js has no comment");
  const runId = /run-\w+/.exec(await run.notice("CI failed on"))[0];
  const followUp = await openRun(rig, run.manager, runId).ended();

  expect(followUp).toMatchObject({
    task: expect.stringContaining("> sum.js has no comment"),
    outcome: "on_branch",
  });
  expect(project.git("rev-parse", `${repository.tipOf(branch)}^`)).toBe(first);
  expect(project.git("show", `${branch}:sum.js`)).toMatch(/a \+ b.*Adds/s);
  expect([(await repository.pullRequests()).length, project.git("status", "--porcelain")]).toEqual([1, ""]);

  const { title, body } = await repository.api("GET", `/pulls/${pullRequest.number}`);
  const merge = { Do: "merge", MergeTitleField: title, MergeMessageField: body };
  await eventually(() => repository.api("POST", `/pulls/${pullRequest.number}/merge`, merge));
  await run.manager.command("team-follow", "one more thing");
  await run.notice("has been merged");
  expect(await repository.api("GET", "/issues/1")).toMatchObject({ state: "open" });
  expect((await callHub(rig, "run_list")).total).toBe(3);

  const stored = readdirSync(rig.home.root, { recursive: true, withFileTypes: true }).filter((entry) =>
    entry.isFile(),
  );
  const hasToken = ({ parentPath, name }) =>
    readFileSync(join(parentPath, name)).includes(gitea.env.GITEA_TOKEN);
  expect(stored.filter(hasToken)).toEqual([]);
});

test("Gitea gets one pull request for a branch, and only a writer's review is feedback", async () => {
  const box = sandbox();
  const repository = await gitea.host(box);
  repository.git("push", "origin", "main:release/1");
  box.git("commit", "--allow-empty", "-m", "Fix");
  box.git("config", "credential.helper", `store --file='${join(box.top, "credentials")}'`);
  const checkout = { root: box.root, env: { ...box.env, ...gitea.env } };
  const where = { remote: "origin", branch: "team/fix", base: { remote: "origin", branch: "release/1" } };
  const publication = { ...where, commit: box.git("rev-parse", "HEAD"), text: { title: "Fix", body: "" } };
  const pushed = await publish(checkout, publication);
  const poll = () =>
    pollPullRequest(checkout, { pushed, number: 1, answered: [] }, async () => (text) => text);

  await repository.requestChanges(1, { user: "reader", access: "read" }, { body: "Add my key." });
  expect((await poll()).feedback).toBeUndefined();
  const comments = [{ path: "a.txt", body: "Here.", new_position: 1 }];
  await repository.requestChanges(1, { user: "writer", access: "write" }, { body: "Handle zero.", comments });
  expect((await poll()).feedback.task).toMatch(/changes:\n> writer: Handle zero.\n> a.txt:1: Here.$/);

  await repository.api("PATCH", "/pulls/1", { state: "closed" });
  expect(await poll()).toMatchObject({ isOver: true });
  expect(await publish(checkout, publication)).toEqual(pushed);
  expect(await repository.pullRequests()).toHaveLength(1);
  expect(readdirSync(box.top)).not.toContain("credentials");
});
