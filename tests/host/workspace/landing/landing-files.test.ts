import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { recordEdits } from "../../../../src/host/workspace/worktrees/edited-files.ts";
import { read, sandbox, write } from "../sandbox.ts";

const newFailures = ({ checks }) => checks.flatMap(({ comparison }) => comparison?.newFailures ?? []);

describe("a new file under an ignore rule", () => {
  const work = { "lib/helper.sh": "true", "run.sh": ". lib/helper.sh" };

  test.each([[["sh run.sh"]], [[]]])(
    "fails the checks %j with the reason, until it is added",
    async (checks) => {
      const box = sandbox({ ".gitignore": "lib/\n", "run.sh": "" });
      const run = await box.start();
      await run.step(work);
      const report = await run.runChecks(...checks);
      expect(newFailures(report).at(-1)).toEqual({
        name: "lib/helper.sh is ignored by git",
        message: expect.stringMatching(/`lib\/` in .gitignore.*run.sh names it.*git add --force/),
      });
      expect(report.changes.leftOut).toEqual(["lib/helper.sh"]);

      box.sh("git add --force lib", await run.worktree());
      await run.merge();
      expect(newFailures(await run.runChecks(...checks))).toEqual([]);
    },
  );

  test("build output, scratch files and what the change itself ignores are no failure", async () => {
    const run = await sandbox({ ".gitignore": "dist/\n*.db\nscratch*\ngen/\n" }).start();
    await run.step({
      ...{ "dist/cli.js": "", "app.db": "", "scratch.js": "", "gen/api.js": "", "local.js": "" },
      ".gitignore": "dist/\n*.db\nscratch*\ngen/\nlocal.js\n",
      "main.js": 'open("app.db"); require("./dist/cli.js"); require("./gen/api"); require("./local")',
    });
    expect(newFailures(await run.runChecks("mkdir gen; touch gen/api.js"))).toEqual([]);
  });
});

describe("the stale copy of a deleted source", () => {
  const built = { "dist/a.js": "", "dist/b.js": "" };
  const sources = { "src/a.ts": "", "src/b.ts": "" };
  const check = "cat dist/a.js dist/b.js";

  test("keeps no check green when it is carried", async () => {
    const box = sandbox({ ...sources, ".gitignore": "dist\n" });
    write(box.root, built);
    const run = await box.startDetected({ settings: { carry: ["dist"], checks: [check] } });
    await run.step({ "src/b.ts": null });
    expect(newFailures(await run.check())).toMatchObject([{ name: expect.stringContaining("dist/b.js") }]);
    await run.step({ "src/b.ts": "back" });
    expect((await run.check()).checks).toMatchObject([{ status: "passed" }]);
  });

  test.each([
    ["tracked", "worktree", ""],
    ["in the user's own directory", "none", "dist\n"],
  ])("is refused when it is %s", async (_, isolation, ignored) => {
    const run = await sandbox({ ...sources, ...built, ".gitignore": ignored }).start({ isolation });
    await run.runChecks(check);
    await run.step({ "src/b.ts": null, "src/a.ts": null, "src/a.js": "" });
    expect(newFailures(await run.runChecks(check))).toMatchObject([{ name: "dist/b.js is stale" }]);
  });
});

describe("a tracked file that a check rewrites", () => {
  async function landed(files, edits, check) {
    const box = sandbox(files);
    const run = await box.start();
    await run.runChecks(check);
    await run.step(edits);
    const report = await run.runChecks(check, "true");
    expect(report.tree).toBe(run.git("rev-parse", `${run.workspace.branch}^{tree}`));
    expect(report.checks[1].rewrote).toBeUndefined();
    expect((await run.compare(report.tree)).changedFiles).toEqual([]);
    const changed = report.changes.files.map(({ path }) => [path, run.git("show", `${report.tree}:${path}`)]);
    return { files: Object.fromEntries(changed), check: report.checks[0] };
  }

  test("lands regenerated, with the new files that it names, and is checked in that form", async () => {
    const generate = "cat gen/index; cp schema gen/index; touch gen/$(cat schema).js gen/junk";
    const { files, check } = await landed(
      { schema: "old", "gen/index": "old", "gen/old.js": "" },
      { schema: "new" },
      generate,
    );
    expect(files).toEqual({ schema: "new", "gen/index": "new", "gen/new.js": "" });
    expect(check).toMatchObject({ output: "new", rewrote: ["gen/index"] });
  });

  test("brings no reformatting that the check does without the change", async () => {
    const { files } = await landed(
      { "a.c": "untidy;;\n", "b.c": "untidy;;\n", "c.c": "tidy;\n" },
      { "b.c": "untidy;;\nnew;\n", "c.c": "tidy;\nnew;;\n" },
      "for f in *.c; do tr -s ';' < $f > t; mv t $f; done",
    );
    expect(files).toEqual({ "b.c": "untidy;;\nnew;", "c.c": "tidy;\nnew;" });
  });

  test("lands despite a stamp that differs each time, and not for the stamp alone", async () => {
    const generate = "(echo $$; cat a) > a.gen; (echo $$; cat b) > b.gen";
    const { files } = await landed(
      { a: "1", b: "1", "a.gen": "0\n1", "b.gen": "0\n1" },
      { a: "2" },
      generate.replaceAll("$$", "$(od -An -N8 -tx8 /dev/urandom)"),
    );
    expect(files).toEqual({ a: "2", "a.gen": expect.stringMatching(/\n2$/) });
  });
});

test.each(["worktree", "none"])(
  "with isolation %s, new files that nobody meant are shown before they merge",
  async (isolation) => {
    const box = sandbox();
    const { workspace, worktree } = await box.start({ isolation });
    const directory = await worktree();
    const merge = (key, unlessEdited) =>
      box.workspaces.merge({
        workspace,
        lane: 1,
        key,
        message: "Step",
        showNewFiles: { unlessNamedIn: "Add `sum.go` and discover.out.", unlessEdited },
      });
    write(directory, { "a/sum.go": "", "a/util.go": "", "cover.out": "" });
    await recordEdits(box.home, workspace.runId, [join(directory, "a/util.go")]);

    expect(await merge("first", true)).toEqual({
      status: "new_files",
      files: ["cover.out", "a/sum.go", "a/util.go"],
    });
    expect(read(directory, "cover.out")).toBe("");
    write(directory, { "cover.out": null });
    expect(await merge("second", false)).toEqual({ status: "new_files", files: ["a/util.go", "a/sum.go"] });
    expect(await merge("third", true)).toEqual({ status: "merged", files: ["a/sum.go", "a/util.go"] });
  },
);

test("a change that adds a dependency comes with the command that installs it", async () => {
  const run = await sandbox({ "pnpm-lock.yaml": "", "web/package.json": "{}", "package.json": "{}" }).start();
  await run.step({ "web/package.json": '{"version": "2"}' });
  expect((await run.runChecks()).changes.install).toBeUndefined();
  await run.step({
    "web/package.json": '{"dependencies": {"left-pad": "1"}}',
    "api/requirements.txt": "flask",
  });
  expect((await run.runChecks()).changes.install).toEqual([
    "cd api && pip install -r requirements.txt",
    "pnpm install",
  ]);
});
