import { chmodSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createEnvironments } from "../../../../src/host/environment/environments.ts";
import { EnvironmentRecord } from "../../../../src/host/environment/record.ts";
import { contents, lines, read, sandbox, timeoutMs, write } from "../sandbox.ts";

const checks = { checks: [], timeoutMs, preparation: { setup: [], carry: [] } };
const terms = { message: "Fix a\n\nBecause.", checks };
const teams = { "a.txt": lines({ 5: "team" }) };

function script(box, path, text) {
  write(box.root, { [path]: `#!/bin/sh\n${text}\n` });
  chmodSync(join(box.root, path), 0o755);
}

/** A project whose user has an identity, and these hooks. */
function project(hooks = {}, ...options) {
  const box = sandbox(...options);
  if (!read(box.root, ".git/HEAD")) box.git("init", "-q", "--template=", "-b", "main");
  write(box.top, { ".gitconfig": "[user]\nname = Ada\nemail = ada@example.com\n" });
  for (const [name, text] of Object.entries(hooks)) script(box, `.git/hooks/${name}`, text);
  return box;
}

async function built(box, edits = teams) {
  const run = await box.start();
  await run.step(edits);
  return run;
}

const log = (box, ref = "HEAD") => box.git("log", "--format=%an %cn: %s", ref);

test("one commit holds the team's change alone, and staged and unstaged work in the same file stays so", async () => {
  const box = project(
    {
      // As lint-staged does, and with no care for what it finds.
      "pre-commit":
        'git diff --cached --name-only --no-renames > "$HOME/seen"; git stash -q; git stash pop -q --index',
      "commit-msg": 'printf "\\nBranch: %s\\n" "$(git branch --show-current)" >> "$1"',
    },
    { "a.txt": lines(), gone: "1" },
  );
  write(box.root, { "a.txt": lines({ 0: "staged" }), staged: "1" });
  box.git("add", "--all");
  write(box.root, { "a.txt": lines({ 0: "staged", 11: "unstaged" }), planned: "1" });
  box.git("add", "--intent-to-add", "planned");
  const edits = (...options) => box.git("diff", "--unified=0", ...options).match(/^[-+].*/gm);
  const before = [edits("--cached"), edits(), box.git("status", "--porcelain")];
  const run = await built(box, {
    "a.txt": lines({ 0: "staged", 5: "team", 11: "unstaged" }),
    gone: null,
    b: "1",
  });

  expect(await run.land("commit", terms)).toEqual({ status: "applied" });
  expect(log(box)).toBe("U U: Work");
  const result = await run.commit();

  expect(result).toMatchObject({ status: "committed", branch: "main", commit: box.git("rev-parse", "HEAD") });
  expect([await run.commit(), log(box)]).toEqual([result, "Ada Ada: Fix a\nU U: Work"]);
  expect(box.git("log", "-1", "--format=%b")).toBe("Because.\n\nBranch: main");
  expect(box.git("show", "--format=", "--name-status", "--no-renames")).toBe("M\ta.txt\nA\tb\nD\tgone");
  expect(`${box.git("show", "HEAD:a.txt")}\n`).toBe(teams["a.txt"]);
  expect([edits("--cached"), edits(), box.git("status", "--porcelain")]).toEqual(before);
  expect([read(box.top, "seen"), box.git("stash", "list")]).toEqual(["a.txt\nb\ngone\n", ""]);
});

test("a hook in core.hooksPath refuses as the user has it, whatever the change makes of it, until it is waived", async () => {
  const box = project();
  script(box, ".husky/pre-commit", "echo No TODOs; exit 3");
  box.commit();
  box.git("config", "core.hooksPath", ".husky");
  const before = [contents(box.root), box.gitState()];
  const run = await built(box, { ...teams, ".husky/pre-commit": '#!/bin/sh\ntouch "$HOME/ran"\n' });

  expect(await run.land("commit", terms)).toMatchObject({
    status: "refused",
    check: { command: "git hook run pre-commit", exitCode: 3, output: "No TODOs\n" },
  });
  expect([contents(box.root), box.gitState()]).toEqual(before);

  await run.land("commit", { ...terms, checks: { ...checks, waived: ["git hook run pre-commit"] } });
  expect([(await run.commit()).status, read(box.top, "ran")]).toEqual(["committed", undefined]);
});

test("what a hook rewrites becomes a step to be checked, or else is left out of the commit", async () => {
  const box = project(
    { "pre-commit": "echo stamp | tee -a other >> a.txt; git add -u" },
    { "a.txt": lines(), other: "" },
  );
  const run = await built(box);
  const rewriting = { ...terms, key: "first", takesRewrites: true };

  const answer = { status: "rewritten", files: ["a.txt"] };
  expect([await run.land("commit", rewriting), await run.land("commit", rewriting)]).toEqual([
    answer,
    answer,
  ]);
  expect(read(box.root, "a.txt")).toBe(lines());
  const { tree } = await run.runChecks();
  await run.land("commit", { ...terms, key: "second" });
  await run.commit();

  expect([box.git("rev-parse", "HEAD^{tree}"), box.git("status", "--porcelain")]).toEqual([tree, ""]);
  expect(contents(box.root)).toEqual({ "a.txt": `${teams["a.txt"]}stamp\n`, other: "" });
});

test("a hook that never ends counts as a refusal", async () => {
  const run = await built(project({ "commit-msg": "sleep 600" }));
  expect(await run.land("commit", { ...terms, checks: { ...checks, timeoutMs: 200 } })).toMatchObject({
    status: "refused",
    check: { status: "timed_out" },
  });
});

test("a signer that never answers leaves the change uncommitted, and one that does signs it", async () => {
  const box = project();
  script(box, ".git/signer", "sleep 600");
  box.git("config", "gpg.program", join(box.root, ".git/signer"));
  box.git("config", "commit.gpgSign", "yes");
  const run = await built(box);
  await run.land("commit", terms);
  const state = box.gitState();

  expect(await run.commit(200)).toMatchObject({
    status: "not_committed",
    reason: expect.stringContaining("no answer"),
  });
  expect(box.gitState()).toEqual(state);

  script(box, ".git/signer", 'cat > /dev/null; printf "\\n[GNUPG:] SIG_CREATED \\n" >&2; echo SIGNED');
  await run.commit();
  expect(box.git("cat-file", "commit", "HEAD")).toContain("\ngpgsig SIGNED");
});

test("an attempt that died before the branch moved is finished, on top of what the user has committed since", async () => {
  const box = project();
  const run = await built(box);
  await run.land("commit", terms);
  write(box.root, { ".git/refs/heads/main.lock": "", mine: "1" });
  await expect(run.commit()).rejects.toThrow(/main\.lock/);
  write(box.root, { ".git/refs/heads/main.lock": null });
  box.git("add", "mine");
  box.git("commit", "-qm", "Mine", "--only", "mine");

  await run.commit();

  expect([log(box), box.git("status", "--porcelain")]).toEqual(["Ada Ada: Fix a\nU U: Mine\nU U: Work", ""]);
});

test("a host that is killed after each write of a commit leaves one commit, and the user's staged work", async () => {
  const box = project({}, { "a.txt": lines(), old: "1" });
  write(box.root, { staged: "mine" });
  box.git("add", "staged");
  const run = await built(box, { ...teams, old: null, renamed: "1" });
  await run.land("commit", terms);
  script(
    box,
    "../bin/git",
    `PATH=\${PATH#*:}; git "$@" || exit; case " $* " in *" $KILL_AFTER "*) kill -9 $PPID;; esac`,
  );

  const found = [];
  for (const KILL_AFTER of ["update-index", "update-ref"]) {
    const variables = { PATH: `${box.top}/bin:${box.env.PATH}`, KILL_AFTER };
    expect(await box.inAnotherHost("commit", { workspace: run.workspace, timeoutMs }, variables).exited).toBe(
      "SIGKILL",
    );
    found.push(box.git("diff", "--cached", "--name-only", "--no-renames").split("\n"));
  }

  expect(found).toEqual([["a.txt", "old", "renamed", "staged"], ["staged"]]);
  expect(await run.commit()).toMatchObject({ status: "committed", commit: box.git("rev-parse", "HEAD") });
  expect([log(box), box.git("status", "--porcelain")]).toEqual(["Ada Ada: Fix a\nU U: Work", "A  staged"]);
});

test("a repository with no commit gets its first, and a detached HEAD moves alone", async () => {
  const unborn = project(
    { "pre-commit": "git diff --cached --name-only | grep -qx b" },
    { mine: "1" },
    { repository: false },
  );
  const detached = project();
  detached.git("checkout", "-q", "--detach");
  for (const box of [unborn, detached]) {
    const run = await built(box, { b: "1" });
    await run.land("commit", terms);
    expect((await run.commit()).branch).toBe(box === unborn ? "main" : undefined);
  }
  expect([log(unborn), unborn.git("status", "--porcelain")]).toEqual(["Ada Ada: Fix a", "?? mine"]);
  expect([log(detached), log(detached, "main")]).toEqual(["Ada Ada: Fix a\nU U: Work", "U U: Work"]);
});

test.each([
  ["builds on an untracked file", /change to draft builds on/, { draft: "mine\nteam\n" }, []],
  ["passes only with one", /`cat draft` passes only with your uncommitted work/, teams, ["cat draft"]],
])("a change that %s is applied, and not committed", async (_, reason, edits, commands) => {
  const box = project();
  write(box.root, { draft: "mine\n" });
  const run = await built(box, edits);
  await run.land("commit", { ...terms, checks: { ...checks, checks: commands } });

  expect(await run.commit()).toEqual({ status: "not_committed", reason: expect.stringMatching(reason) });
  expect([contents(box.root), log(box)]).toMatchObject([edits, "U U: Work"]);
});

test("git makes no commit outside a repository, or for a user whom it does not know", async () => {
  const [plain, unknown] = [sandbox({}, { repository: false }), sandbox()];
  unknown.git("config", "user.useConfigOnly", "true");
  const obstacle = ({ workspaces, root, env }) => workspaces.obstacleToCommits(root, env);
  expect(await obstacle(plain)).toContain("not in a git repository");
  expect(await obstacle(unknown)).toContain("Set `user.name`");
});

/** The run that commits what run_1 has applied, once that is cleaned up. */
async function appliedEarlier(box, edits, later = {}) {
  const first = await built(box, edits);
  await first.land();
  await first.remove({ landed: true });
  write(box.root, later);
  return box.start({ runId: "run_2", parent: first.workspace, inFiles: true });
}

test("a change that was applied earlier is committed without later edits, and with what its hook rewrote", async () => {
  const box = project({ "pre-commit": "sed s/team/TEAM/ a.txt > b && mv b a.txt && git add a.txt" });
  const run = await appliedEarlier(box, teams, { "a.txt": lines({ 5: "team", 9: "later" }) });
  const land = (key) => run.land("commit", { ...terms, key, takesRewrites: true });

  expect([(await land("1")).status, (await land("2")).status]).toEqual(["rewritten", "applied"]);
  await run.commit();

  expect(`${box.git("show", "HEAD:a.txt")}\n`).toBe(lines({ 5: "TEAM" }));
  expect(read(box.root, "a.txt")).toBe(lines({ 5: "TEAM", 9: "later" }));
});

test("an applied change that the user has discarded is not committed", async () => {
  await expect(appliedEarlier(project(), teams, { "a.txt": lines() })).rejects.toThrow(/no longer in a\.txt/);
});

test("with no sandbox, a hook that the applied change has edited does not run", async () => {
  const box = project();
  script(box, "hooks/pre-commit", "true");
  box.commit();
  box.git("config", "core.hooksPath", "hooks");
  await createEnvironments(box).begin("run_2", EnvironmentRecord.parse({ sandbox: "off" }), box.env);
  const run = await appliedEarlier(box, { "hooks/pre-commit": '#!/bin/sh\ntouch "$HOME/ran"\n' });

  await run.land("commit", terms);

  expect([(await run.commit()).reason, read(box.top, "ran")]).toEqual([
    expect.stringContaining("edits your hooks (hooks/pre-commit)"),
    undefined,
  ]);
});

test("a branch's commit is the user's too, and goes through their hooks", async () => {
  const box = project({
    "commit-msg": 'grep -q "^fix: " "$1" && git branch --show-current | grep -q ^team/',
  });
  const run = await built(box);

  expect((await run.land("branch", terms)).status).toBe("refused");
  expect(box.git("branch", "--list", "team/*")).toBe("");
  const { branch } = await run.land("branch", { ...terms, message: "fix: a" });
  expect(log(box, branch)).toBe("Ada Ada: fix: a\nU U: Work");
});
