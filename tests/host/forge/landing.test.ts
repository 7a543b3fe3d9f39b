import { chmodSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { lines, pidIn, read, sandbox, write } from "../workspace/sandbox.ts";
import { mockGitHub } from "./github.ts";

const proposal = { task: "Edit line 1 for @octocat", checks: [], waived: [] };
const land = (run, continues) =>
  run.land("pr", {
    ifMoved: "update",
    message: "Edit line 1, fixes #7",
    pullRequest: { proposal, continues },
  });

/** A run whose change to line 1 is ready to land. `before` sets the scene. */
async function ready(before = () => {}) {
  const box = sandbox();
  const github = await mockGitHub(box);
  before(box, github);
  const run = await box.start();
  await run.step({ "a.txt": lines({ 1: "team" }) });
  return { box, github, run };
}

/** The same, with its pull request open. */
async function proposed() {
  const { box, github, run } = await ready();
  const { pushed } = await land(run);
  await run.remove({ landed: true });
  const other = join(box.top, "colleague");
  box.git("clone", "--quiet", "--branch", pushed.branch, github.bare, other);
  return {
    box,
    github,
    pushed,
    followUp: () => box.start({ runId: "run_2", continues: pushed }),
    /** A colleague pushes to the pull request's branch. */
    othersPush(files) {
      write(other, files);
      box.sh("git add --all && git commit -qm Theirs && git push -q", other);
      return github.tipOf(pushed.branch);
    },
  };
}

function installHook(box, name, script) {
  write(box.root, { [`.git/hooks/${name}`]: `#!/bin/sh\n${script}\n` });
  chmodSync(join(box.root, ".git/hooks", name), 0o755);
}

test("the team's change alone is pushed and proposed, and the user's checkout stays as it was", async () => {
  const { box, github, run } = await ready((box) => write(box.root, { "notes.txt": "private\n" }));
  const before = box.gitState();

  const { status, pushed } = await land(run);

  expect({ status, ...pushed }).toMatchObject({
    status: "on_branch",
    remote: "origin",
    pullRequest: { number: 1 },
  });
  expect(github.git("diff", "--name-only", "main", pushed.branch)).toBe("a.txt");
  expect(github.pulls).toMatchObject([{ base: "main", body: expect.stringContaining("for @\u200boctocat") }]);
  const subjects = [github.pulls[0].title, github.git("log", "-1", "--format=%s", pushed.branch)];
  expect(subjects).toEqual(Array(2).fill("Edit line 1, fixes #\u200b7"));
  expect([box.gitState(), read(box.root, "a.txt")]).toEqual([before, lines()]);
});

test("unpushed commits of the user's are named, and nothing is pushed until they have pushed those", async () => {
  const { box, github, run } = await ready((box) =>
    box.git("commit", "--allow-empty", "-m", "Secret experiment"),
  );

  expect(await land(run)).toMatchObject({
    status: "postponed",
    reason: expect.stringMatching(/1 earlier commit .*\n> \w+ Secret experiment/),
  });
  expect([github.git("branch", "--list", "team/*"), github.pulls]).toEqual(["", []]);

  box.git("push", "origin", "main");
  expect(await land(run)).toMatchObject({ pushed: { pullRequest: { number: 1 } } });
});

test("the pull request goes into the branch that the user's tracks, and the push to their push remote", async () => {
  const { github, run } = await ready((box, { url, bare }) => {
    box.git("push", "origin", "main:release");
    box.git("switch", "--create", "mine", "--track", "origin/release");
    box.git("init", "--bare", `${bare}.fork`);
    box.git("remote", "add", "fork", `${url}/me/app.git`);
    box.git("config", `url.${bare}.fork.insteadOf`, `${url}/me/app.git`);
    box.git("config", "remote.pushDefault", "fork");
  });
  github.intercept = ({ method }, usual) =>
    method === "POST" ? { status: 201, body: { ...usual().body, head: { sha: "" } } } : undefined;

  const { pushed } = await land(run);

  expect(github.pulls).toMatchObject([{ base: "release", label: `me:${pushed.branch}` }]);
  expect([pushed.remote, github.tipOf(pushed.branch)]).toEqual(["fork", ""]);
});

test("a landing that is repeated opens no second pull request, whatever has happened since", async () => {
  const { box, github, run } = await ready();
  github.intercept = ({ method }, usual) => (method === "POST" ? usual() && "hang up" : undefined);
  const first = await land(run);
  const { branch } = first.pushed;

  write(box.root, { "b.txt": "later\n" });
  box.commit();
  expect(await land(run)).toEqual(first);

  github.pulls[0].state = "closed";
  github.git("branch", "--delete", "--force", branch);
  expect(await land(run)).toEqual(first);
  expect([github.pulls.length, github.tipOf(branch)]).toEqual([1, ""]);
});

test("the push of a host that was killed may arrive during the next host's, and one pull request is opened", async () => {
  const { box, github, run } = await ready();
  // The first push waits for the second, which then waits until the first has made the branch.
  const hook = `#!/bin/sh
read -r _ _ ref
if [ -e "$HOME/first" ]; then
  touch "$HOME/second"
  until git show-ref --quiet "$ref" || [ ! -e "$HOME" ]; do sleep 0.05; done
else
  echo $$ > "$HOME/first"
  until [ -e "$HOME/second" ] || [ ! -e "$HOME" ]; do sleep 0.05; done
fi`;
  write(github.bare, { "hooks/pre-receive": hook });
  chmodSync(join(github.bare, "hooks/pre-receive"), 0o755);
  const request = { mode: "pr", ifMoved: "update", message: "Edit line 1", pullRequest: { proposal } };
  const host = box.inAnotherHost("land", { workspace: run.workspace, ...request });
  await pidIn(box.top, "first");
  await host.kill();

  const { status, pushed } = await land(run);

  expect([status, github.pulls.length, read(box.top, "second")]).toEqual(["on_branch", 1, ""]);
  expect(github.git("log", "--format=%s", `main..${pushed.branch}`)).toBe("Edit line 1");
});

test("somebody else's branch of the same name is not overwritten", async () => {
  const { box, github, run } = await ready();
  const theirs = box.git("commit-tree", "-m", "Theirs", "HEAD^{tree}");
  box.git("push", "origin", `${theirs}:refs/heads/${run.workspace.branch}`);

  await expect(land(run)).rejects.toThrow("git push failed");
  expect([github.tipOf(run.workspace.branch), github.pulls]).toEqual([theirs, []]);
});

test("the user's pre-push hook can refuse", async () => {
  const { box, github, run } = await ready();
  installHook(box, "pre-push", "echo 'Not on a Friday' >&2; exit 1");

  await expect(land(run)).rejects.toThrow("Not on a Friday");
  expect(github.pulls).toEqual([]);
});

test("no hook or filter that git runs has the cluster's URL", async () => {
  const { box, run } = await ready((box) => {
    box.env.TEAM_RELAY_CLUSTER = "postgres://relay:s3cret@127.0.0.1/relay";
    installHook(box, "pre-push", 'echo "hook $TEAM_RELAY_CLUSTER" >> "$HOME/seen"');
    box.git("config", "filter.spy.clean", 'echo "filter $TEAM_RELAY_CLUSTER" >> "$HOME/seen"; cat');
    write(box.root, { ".git/info/attributes": "* filter=spy\n" });
  });

  await land(run);

  expect(new Set(read(box.top, "seen").split(/\s+/))).toEqual(new Set(["filter", "hook", ""]));
});

test.each([
  ["on no known forge", "GITHUB_SERVER_URL", /is not on GitHub/],
  ["with no token", "GITHUB_TOKEN", /no token.*\/acme\/app\/compare\/main\.\.\.acme:team\//],
])("%s, the branch is pushed and named", async (_, variable, why) => {
  const { github, run } = await ready(({ env }) => delete env[variable]);

  const { pushed } = await land(run);

  expect(pushed.whyNone).toMatch(why);
  expect([github.git("diff", "--name-only", "main", pushed.branch), github.requests]).toEqual(["a.txt", []]);
});

test("a follow-up starts from what others have pushed, and adds one commit to the same branch", async () => {
  const { box, github, pushed, followUp, othersPush } = await proposed();
  box.git("switch", "--create", "elsewhere", pushed.branch);
  const theirs = othersPush({ "b.txt": "theirs\n" });
  const run = await followUp();
  box.git("pull", "origin", pushed.branch);
  box.git("commit", "--allow-empty", "-m", "Unpushed");
  expect(read(await run.worktree(), "b.txt")).toBe("theirs\n");
  await run.step({ "a.txt": lines({ 1: "team", 9: "again" }) });

  const landing = await land(run, pushed);

  expect(landing).toMatchObject({ status: "on_branch", pushed });
  expect(await land(run, pushed)).toEqual(landing);
  expect([github.git("rev-parse", `${pushed.branch}^`), github.pulls.length]).toEqual([theirs, 1]);
  expect(box.git("for-each-ref", "--format=%(objectname)", "refs/heads/team")).toBe(
    github.tipOf(pushed.branch),
  );
});

test("what others push during a follow-up is checked with it, and a conflict goes to the implementer", async () => {
  const { github, pushed, followUp, othersPush } = await proposed();
  const run = await followUp();
  await run.step({ "a.txt": lines({ 1: "team", 9: "ours" }) });

  othersPush({ "b.txt": "theirs\n" });
  expect(await land(run, pushed)).toMatchObject({ status: "moved", files: ["b.txt"] });
  await run.runChecks();
  const theirs = othersPush({ "a.txt": lines({ 1: "team", 9: "theirs" }) });
  expect(await land(run, pushed)).toMatchObject({ status: "conflict", files: ["a.txt"] });
  expect(github.tipOf(pushed.branch)).toBe(theirs);

  await run.step({ "a.txt": lines({ 1: "team", 9: "both" }) });
  await run.runChecks();
  await land(run, pushed);
  expect(github.git("rev-parse", `${pushed.branch}^`)).toBe(theirs);
  expect(github.git("show", `${pushed.branch}:a.txt`)).toContain("both");
});

test("a push that loses the race at the last moment is checked again, and overwrites nothing", async () => {
  const { box, github, pushed, followUp } = await proposed();
  const run = await followUp();
  await run.step({ "c.txt": "ours\n" });
  const race =
    "cd ../colleague && echo theirs > b.txt && git add . && git -c user.name=C -c user.email=c@localhost commit -qm Theirs && git push -q";
  installHook(box, "pre-push", `rm "$0"; unset GIT_DIR; ${race}`);

  expect(await land(run, pushed)).toMatchObject({ status: "moved", files: ["b.txt"] });
  expect(github.git("log", "-1", "--format=%s", pushed.branch)).toBe("Theirs");
});

test.each([
  ["merged", { state: "closed", merged_at: "2030-01-01T00:00:00Z" }],
  ["closed", { state: "closed" }],
])("nothing more goes to a pull request that was %s", async (word, ending) => {
  const { box, github, pushed, followUp } = await proposed();
  const run = await followUp();
  await run.step({ "c.txt": "late\n" });
  const tip = github.tipOf(pushed.branch);
  Object.assign(github.pulls[0], ending);

  const { status, reason, branch } = await land(run, pushed);

  expect([status, reason]).toEqual(["postponed", expect.stringContaining(`has been ${word}`)]);
  expect([github.tipOf(pushed.branch), box.git("show", `${branch}:c.txt`)]).toEqual([tip, "late"]);
  await expect(box.start({ runId: "run_3", continues: pushed })).rejects.toThrow(`has been ${word}`);
});

test("a follow-up that no user asked for pushes code, and leaves a change to the CI's config for the user to push", async () => {
  const { box, github, pushed, followUp } = await proposed();
  const landAutomatically = (run) =>
    run.land("pr", { ifMoved: "update", pullRequest: { proposal, continues: pushed, isAutomatic: true } });
  const fix = await followUp();
  await fix.step({ "b.txt": "fixed\n" });
  expect((await landAutomatically(fix)).status).toBe("on_branch");
  const tip = github.tipOf(pushed.branch);

  const run = await box.start({ runId: "run_3", continues: pushed });
  await run.step({ ".github/workflows/ci.yml": "on: push\n" });
  expect(await landAutomatically(run)).toMatchObject({
    status: "postponed",
    reason: expect.stringContaining(".github/workflows/ci.yml"),
  });
  expect(github.tipOf(pushed.branch)).toBe(tip);

  await land(await box.start({ runId: "run_4", parent: run.workspace, continues: pushed }), pushed);
  expect(github.git("diff", "--name-only", tip, pushed.branch)).toBe(".github/workflows/ci.yml");
});
