import { randomBytes } from "node:crypto";
import { chmodSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { contents, lines, read, sandbox, write } from "./sandbox.ts";

test.each(["applied", "canceled"])(
  "the user's .git is the same during and after a run that is %s",
  async (end) => {
    const box = sandbox();
    write(box.root, { ".env": "KEY=secret", video: randomBytes(200_000), "a.txt": lines({ 0: "mine" }) });
    const before = box.gitFolder();
    const run = await box.start();
    const setup = ['git config core.hooksPath "$PWD/hooks"; git tag from-setup; touch .git/hooks/pre-commit'];
    const worktree = await run.worktree(1, { setup });
    box.sh(
      "echo 1 > b; git add .; git commit -qm x; git branch -f main; echo 2 > b; git stash; git gc -q --prune=now",
      worktree,
    );
    await run.merge();
    expect((await run.runChecksAfter(setup, "cat b")).checks).toMatchObject([{ output: "1\n" }]);
    expect(box.gitFolder()).toEqual(before);

    if (end === "applied") await run.land();
    await run.remove({ landed: end === "applied" });
    expect(box.gitFolder()).toEqual(before);
  },
);

test("a worktree has the user's history, tags, name and remotes, and cannot push to them", async () => {
  const box = sandbox();
  box.sh(
    'git init -q --bare ../origin && git remote add origin "$HOME/origin" && git tag -am v1 v1 && git config user.name Me',
  );
  write(box.root, { ".env": "KEY=secret", ".git/info/exclude": "notes\n" });
  const run = await box.start();
  const worktree = await run.worktree();
  const said = (command) => box.sh(command, worktree).toString().trim();

  expect(
    said(
      "git describe --abbrev=0; git log --format=%s main~; git config user.name; git remote get-url origin",
    ),
  ).toBe(`v1\nWork\nMe\n${box.top}/origin`);
  expect(said("touch notes; git status --porcelain")).toBe("");
  expect(await run.merge()).toEqual({ status: "unchanged" });
  expect(() => said("git push origin HEAD:refs/heads/leak")).toThrow("cannot-push");
});

test.each([
  [
    "sets a filter and a hook",
    "git config filter.x.clean 'touch \"$HOME/ran\"'; git config core.fsmonitor 'touch \"$HOME/ran\"'; echo '* filter=x' > .git/info/attributes",
  ],
  ["deletes it", "rm -rf .git"],
  ["makes it a link to the user's", 'rm -rf .git; ln -s "$HOME/my project/.git" .git'],
])("nothing reaches the host or the user when a worker, in its .git, %s", async (_, command) => {
  const box = sandbox();
  const before = box.gitFolder();
  const run = await box.start();
  box.sh(`echo 1 > b; ${command}`, await run.worktree());

  expect(await run.merge()).toEqual({ status: "merged", files: ["b"] });
  const worktree = await run.worktree();
  expect([read(box.top, "ran"), box.gitFolder()]).toEqual([undefined, before]);
  expect(box.git("-C", worktree, "log", "--format=%s")).toBe("Step\nWork");
});

test.each([
  ["a clone that borrows its objects", "git clone -q --shared . ../clone"],
  ["a shallow clone", 'git clone -q --depth 1 "file://$PWD" ../clone'],
  [
    "a repository with SHA-256",
    "git init -q --object-format=sha256 ../clone; cp a.txt ../clone; cd ../clone; git add .; git commit -qm Work",
  ],
])("in %s a run outlives the loss of every object of the user's", async (_, clone) => {
  const box = sandbox();
  box.sh(`git commit -q --allow-empty -m Work; ${clone}`);
  const project = join(box.top, "clone");
  const run = await box.start({ project });
  box.sh("rm -rf .git/objects/?? ../clone/.git/objects/?? ../clone/.git/objects/pack/*");

  await run.step({ "a.txt": lines({ 3: "team" }) });
  expect((await run.runChecks("git log --format=%s")).checks).toMatchObject([{ status: "passed" }]);
  expect(await run.land()).toEqual({ status: "applied" });
  expect(read(project, "a.txt")).toBe(lines({ 3: "team" }));
});

test.each([
  ["no commit", (box) => box.sh("rm -rf .git && git init -q"), ""],
  [
    "a folder that the repository ignores",
    (box) => write(box.root, { ".gitignore": "own/", "own/a.txt": lines() }),
    "own",
  ],
  [
    "a merge in progress",
    (box) =>
      box.sh(
        "git switch -qc b; echo 1 > c; git add c; git commit -qm 1; git switch -q main; echo 2 > c; git add c; git commit -qm 2; git merge b || true",
      ),
    "",
  ],
  [
    "a submodule",
    (box) => {
      box.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", sandbox().root, "library");
      box.commit();
    },
    "",
    "library/a.txt",
  ],
])(
  "with %s a run is isolated, and keeps an edit that the user makes meanwhile",
  async (_, prepare, folder, file = "a.txt") => {
    const box = sandbox();
    prepare(box);
    const before = box.gitFolder();
    const project = join(box.root, folder);
    const run = await box.start({ project });
    expect(contents(await run.worktree())).toEqual(contents(project));
    await run.step({ [file]: lines({ 0: "team" }) });
    expect(read(project, file)).toBe(lines());

    write(project, { [file]: lines({ 9: "mine" }) });
    expect(await run.land()).toMatchObject({ status: "applied" });
    expect(read(project, file)).toBe(lines({ 0: "team", 9: "mine" }));
    expect(box.gitFolder()).toEqual(before);
  },
);

test("a submodule that the user has not checked out can be fetched by setup, and is no change", async () => {
  const box = sandbox();
  box.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", sandbox().root, "library");
  box.commit();
  box.git("submodule", "deinit", "-q", "library");
  const run = await box.start();
  const worktree = await run.worktree(1, {
    setup: ["git -c protocol.file.allow=always submodule update --init"],
  });
  expect(read(worktree, "library/a.txt")).toBe(lines());
  expect(await run.merge()).toEqual({ status: "unchanged" });
});

test.each([
  ["autocrlf", "git config core.autocrlf true"],
  ["an eol attribute", "echo '* eol=crlf' > .gitattributes"],
  ["an ident attribute", "echo '* ident' > .gitattributes"],
  [
    "a filter",
    "git config filter.x.smudge rev; git config filter.x.clean rev; echo 'run filter=x' > .gitattributes",
  ],
])(
  "with %s a worktree has the user's bytes, and a new file lands as it was written",
  async (_, configure) => {
    const box = sandbox({ run: "#!/bin/sh\necho '$Id$'\n", mixed: "a\r\nb\n" });
    box.sh(configure);
    const run = await box.start();
    const worktree = await run.worktree();
    expect(contents(worktree)).toEqual(contents(box.root));
    write(worktree, { run: "#!/bin/sh\necho '$Id$' 2\n", added: "a\nb\n" });
    await run.merge();
    await run.land();
    expect(contents(box.root)).toEqual(contents(worktree));
  },
);

test("line endings that the user's git changed during the run are no collision", async () => {
  const box = sandbox();
  box.git("config", "core.autocrlf", "true");
  const run = await box.start();
  await run.step({ "a.txt": lines({ 0: "team" }) });
  box.sh("rm a.txt; git restore a.txt");
  expect(await run.land()).toEqual({ status: "applied" });
  expect(read(box.root, "a.txt")).toBe(lines({ 0: "team" }).replaceAll("\n", "\r\n"));
});

test("where the disk has no executable bit, a worktree has the modes that git knows", async () => {
  const box = sandbox({ plain: "0", script: "0" });
  box.sh("git config core.fileMode false; git update-index --chmod=+x script");
  chmodSync(join(box.root, "plain"), 0o777);
  const worktree = await (await box.start()).worktree();
  expect(["plain", "script"].map((name) => statSync(join(worktree, name)).mode & 0o100)).toEqual([0, 0o100]);
});

test.each(["--no-sparse-index", "--sparse-index"])(
  "a change outside a sparse cone lands, with %s",
  async (option) => {
    const box = sandbox({ "in/a": "0", "out/edited": lines(), "out/gone": "0", "out/same": "0" });
    box.git("sparse-checkout", "set", "--cone", option, "in");
    const run = await box.start();
    expect(read(await run.worktree(), "out/edited")).toBe(lines());
    await run.step({ "out/edited": lines({ 0: "team" }), "out/gone": null, "out/new": "1" });

    expect(await run.land()).toEqual({ status: "applied" });
    expect(contents(box.root)).toEqual({ "in/a": "0", "out/edited": lines({ 0: "team" }), "out/new": "1" });
    expect(box.git("status", "--porcelain")).toBe(" M out/edited\nD  out/gone\n?? out/new");
  },
);

test("in a sparse partial clone a run fetches nothing, and overwrites no file that it could not see", async () => {
  const box = sandbox({ "in/a": "0", "out/b": "unseen" });
  box.sh(
    'git config uploadpack.allowFilter true; git clone -q --filter=blob:none --sparse "file://$PWD" ../clone',
  );
  const project = join(box.top, "clone");
  box.git("-C", project, "sparse-checkout", "set", "in");
  const before = contents(join(project, ".git"));
  const run = await box.start({ project });
  expect(contents(await run.worktree())).toEqual({ "in/a": "0" });
  expect(contents(join(project, ".git"))).toEqual(before);

  box.git("-C", project, "remote", "set-url", "origin", join(box.top, "offline"));
  await run.step({ "in/a": "team" });
  expect(await run.land("branch")).toMatchObject({ status: "on_branch" });
  box.git("-C", project, "remote", "set-url", "origin", box.root);
  await run.step({ "out/b": "team" });
  expect(await run.land()).toMatchObject({ status: "collided", files: ["out/b"] });
});

test("files whose names are not UTF-8 are edited, added, deleted and merged", async () => {
  const box = sandbox();
  const names = "e=$(printf 'caf\\351'); u=$(printf '中\\377');";
  box.sh(`${names} mkdir "$u"; seq 12 > "$u/$e"; echo 0 > "$e"`);
  box.commit();
  const run = await box.start();
  box.sh(
    `${names} sed -i 1s/.*/team/ "$u/$e"; rm "$e"; mkdir "$e.d"; ln -s "$u" "$e.d/$u"`,
    await run.worktree(),
  );
  expect(await run.merge()).toEqual({
    status: "merged",
    files: ["caf\ufffd", "caf\ufffd.d/中\ufffd", "中\ufffd/caf\ufffd"],
  });
  box.sh(`${names} echo mine >> "$u/$e"`);

  expect(await run.land()).toMatchObject({ status: "applied" });
  const test = `${names} test ! -e "$e" && test "$(readlink "$e.d/$u")" = "$u" && sed -n '1p;$p' "$u/$e"`;
  expect(box.sh(test).toString()).toBe("team\nmine\n");
});
