import { expect, test } from "vitest";
import { contents, lines, read, sandbox, timeoutMs, write } from "../sandbox.ts";

const everyObject = (box) => box.git("cat-file", "--batch-all-objects", "--batch");

test("the branch is one commit on the user's last commit, and none of their uncommitted work", async () => {
  const box = sandbox();
  write(box.root, { ".env": "KEY=private", "a.txt": lines({ 0: "private" }) });
  const run = await box.start();
  await run.step({ "a.txt": lines({ 0: "private", 9: "team" }) });
  await run.step({ b: "team" });

  const { branch } = await run.land("branch", { message: "Add b" });

  expect(box.git("log", "--format=%s", branch)).toBe("Add b\nWork");
  expect(box.git("ls-tree", "--name-only", branch)).toBe("a.txt\nb");
  expect(box.git("show", `${branch}:a.txt`)).toBe(lines({ 9: "team" }).trimEnd());
  expect(everyObject(box)).not.toContain("private");
  box.git("fsck", "--strict");
});

test.each([
  ["an untracked file", { draft: "private\n" }, { draft: "private\nteam\n" }],
  [
    "an uncommitted line",
    { "a.txt": lines({ 0: "private" }) },
    { "a.txt": lines({ 0: "private, improved" }) },
  ],
  [
    "an untracked file's name",
    { draft: lines({ 0: "private" }) },
    { draft: null, moved: lines({ 0: "private" }) },
  ],
])("a change to %s gets no branch, and its command brings it in", async (_, mine, teams) => {
  const box = sandbox();
  write(box.root, mine);
  const before = box.gitFolder();
  const run = await box.start();
  await run.step(teams);
  const result = contents(await run.worktree());

  const { status, command } = await run.land("branch");
  expect(status).toBe("withheld");
  expect(await run.remove({ landed: true })).toEqual({ worktrees: 1, takeCommand: command });
  box.sh(command);

  expect([contents(box.root), box.gitFolder()]).toEqual([result, before]);
});

test("once the user has committed the work that the change builds on, the branch is on that commit", async () => {
  const box = sandbox();
  write(box.root, { draft: "mine\n" });
  const run = await box.start();
  await run.step({ draft: "mine\nteam\n" });
  box.commit();
  const { branch } = await run.land("branch");
  expect(box.git("rev-parse", `${branch}^`)).toBe(box.git("rev-parse", "HEAD"));
});

test("a change that collides with a later commit is handed over on the commit at the start", async () => {
  const box = sandbox();
  const run = await box.start();
  await run.step({ "a.txt": lines({ 5: "team" }) });
  write(box.root, { "a.txt": lines({ 5: "mine" }) });
  box.commit();
  const { status, branch } = await run.land();
  expect([status, box.git("rev-parse", `${branch}^`)]).toEqual(["collided", box.git("rev-parse", "HEAD^")]);
});

test("after the user has moved to another line of history, the command brings in the team's change alone", async () => {
  const box = sandbox();
  box.sh("git switch -qc feature; echo 1 > feature; git add .; git commit -qm Feature");
  const run = await box.start();
  await run.step({ b: "team" });
  box.git("switch", "-q", "main");
  const { command } = await run.land("branch");
  await run.remove({ landed: true });
  box.sh(command);
  expect(contents(box.root)).toEqual({ "a.txt": lines(), b: "team" });
});

test("a change in a submodule gets no branch, and its command brings it in", async () => {
  const box = sandbox();
  box.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", sandbox().root, "library");
  box.commit();
  const run = await box.start();
  await run.step({ "library/new": "team", "library/a.txt": "team", b: "team" });
  const landing = await run.land("branch");
  expect(landing).toMatchObject({ status: "withheld", files: ["library/a.txt", "library/new"] });
  box.sh(landing.command);
  expect(box.git("-C", "library", "status", "--porcelain")).toBe(" M a.txt\n?? new");
});

test("the branch stores files as the user's git would, and leaves a submodule as it was", async () => {
  const box = sandbox({ windows: "a\r\n" });
  write(box.root, {
    ".gitattributes": "*.secret filter=rot -text\n",
    rot: "tr a-z n-za-m",
    "a.secret": "old\n",
    text: "a\r\n",
  });
  box.sh(
    "git config filter.rot.clean 'sh rot'; git config filter.rot.smudge 'sh rot'; git config core.autocrlf true",
  );
  box.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", sandbox().root, "library");
  box.commit();
  const run = await box.start();
  await run.step({ "a.secret": "plain\n", "b.secret": "plain\n", text: "a\r\nb\r\n", windows: "a\r\nb\r\n" });

  const { branch } = await run.land("branch");

  expect(box.git("diff", "--name-only", "main", branch)).toBe("a.secret\nb.secret\ntext\nwindows");
  const stored = ["b.secret", "text", "windows"].map((path) =>
    box.git("cat-file", "blob", `${branch}:${path}`),
  );
  expect(stored).toEqual(["cynva", "a\nb", "a\r\nb"]);
  expect(everyObject(box)).not.toContain("plain");
});

test("a link into the user's checkout is on the branch as the team made it", async () => {
  const box = sandbox();
  const run = await box.start();
  box.sh('ln -s "$HOME/my project/a.txt" link', await run.worktree());
  await run.merge();
  const { branch } = await run.land("branch");
  expect(box.git("show", `${branch}:link`)).toBe(`${box.root}/a.txt`);
});

test("a recovery ref gives a filtered file back as it was", async () => {
  const box = sandbox({ ".gitattributes": "draft filter=x\n" });
  box.sh("git config filter.x.clean rev; git config filter.x.smudge rev; echo mine > draft");
  const run = await box.start({ isolation: "none" });
  await run.step({ draft: "team" });
  box.git("restore", `--source=${run.workspace.recoveryRef}`, "--", "draft");
  expect(read(box.root, "draft")).toBe("mine\n");
});

test("an empty change gets no branch", async () => {
  const box = sandbox();
  expect(await (await box.start()).land("branch")).toEqual({ status: "applied" });
  expect(box.git("for-each-ref", "--format=%(refname)")).toBe("refs/heads/main");
});

const checksOf = (...checks) => ({ checks: { checks, timeoutMs, preparation: { setup: [], carry: [] } } });

test.each([
  ["an untracked file", { helper: "works" }],
  ["an uncommitted edit", { "a.txt": "works" }],
])("a change that passes only with %s gets no branch", async (_, mine) => {
  const box = sandbox();
  write(box.root, mine);
  const run = await box.start();
  await run.step({ caller: "team" });
  const check = "[ ! -e caller ] || grep -q works *";

  expect(await run.land("branch", checksOf("true", check))).toMatchObject({
    status: "withheld",
    files: Object.keys(mine),
    checks: [{ command: check, status: "failed" }],
  });
  expect(box.git("for-each-ref", "--format=%(refname)")).toBe("refs/heads/main");

  box.commit();
  expect((await run.land("branch", checksOf(check))).status).toBe("on_branch");
});

test("uncommitted work that breaks a check does not hide that the change breaks it too, unless that is waived", async () => {
  const box = sandbox();
  write(box.root, { draft: "broken" });
  const run = await box.start();
  await run.step({ caller: "broken" });
  const { checks } = checksOf("if grep -q broken *; then echo 'Error: broken'; exit 1; fi");

  expect(await run.land("branch", { checks })).toMatchObject({ status: "withheld", files: ["draft"] });
  expect((await run.land("branch", { checks: { ...checks, waived: ["Error: broken"] } })).status).toBe(
    "on_branch",
  );
});

test("a branch is checked as the user's git would check it out, unless those very files were checked", async () => {
  const box = sandbox({ ".gitattributes": "secret filter=x\n" });
  box.sh("git config filter.x.clean rev; git config filter.x.smudge rev; echo plain > secret");
  box.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", sandbox().root, "library");
  box.commit();
  const check = checksOf('echo $(cat secret b) $(ls library) >> "$HOME/seen"');
  const clean = await box.start();
  await clean.step({ b: "team" });
  await clean.land("branch", check);
  expect(read(box.top, "seen")).toBeUndefined();

  write(box.root, { secret: "uncommitted\n" });
  const dirty = await box.start({ runId: "run_2" });
  await dirty.step({ b: "team" });
  expect((await dirty.land("branch", check)).status).toBe("on_branch");
  expect(read(box.top, "seen")).toContain("plain team a.txt\n");
});

test("new commits on the user's branch are checked with the change before it is handed over", async () => {
  const box = sandbox();
  const run = await box.start();
  await run.step({ b: "team" });
  box.sh("echo mine > c; git add c; git commit -qm Mine");
  expect(await run.land("branch", { ifMoved: "update" })).toMatchObject({ status: "moved", files: ["c"] });
  await run.runChecks();
  const { branch } = await run.land("branch", { ifMoved: "update" });
  expect(box.git("log", "--format=%s", branch)).toBe("The change\nMine\nWork");
});
