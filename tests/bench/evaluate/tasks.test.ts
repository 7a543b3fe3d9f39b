import { execFileSync } from "node:child_process";
import { readdirSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { findHome } from "../../../src/contract/home.ts";
import { contents, write } from "../../host/workspace/sandbox.ts";
import { hasBubblewrap } from "../../rig/containment.ts";
import { faultyCode, fixedCode, message, repositoryWithFix, testFile } from "./repository.ts";
import { taskOf } from "./task.ts";

const timesIn = (folder: string) =>
  readdirSync(folder, { recursive: true }).map((path) => [path, statSync(join(folder, path)).mtimeMs]);

test("a task starts from the parent's files, in a repository that has no object of the commit and no way to it", async () => {
  const repository = repositoryWithFix();
  const { git, folder, env, fix, root } = repository;
  git("tag", "released");
  git("gc", "--quiet");
  const before = timesIn(folder);

  const { task, inStart } = await taskOf(repository, "released");

  expect(task).toMatchObject({ id: fix, message });
  expect(task.hiddenTests.failingBefore).toEqual(["empty.test.js > an empty list gives 0"]);
  await inStart(async (cwd) => {
    const own = (...args: string[]) => execFileSync("git", args, { cwd, env, encoding: "utf8" }).trim();
    const objects = own("cat-file", "--batch-all-objects", "--batch-check=%(objectname)").split("\n");
    const parents = git("rev-list", "--objects", "--no-object-names", `${root}^{tree}`).split("\n");
    expect(objects).toEqual([...parents, own("rev-parse", "HEAD")].sort());
    expect(contents(cwd)).toEqual({ "numbers.js": faultyCode, "sign.test.js": expect.any(String) });
    expect(own("status", "--porcelain")).toBe("");
    expect(JSON.stringify(contents(join(cwd, ".git")))).not.toContain(folder);
  });
  expect(timesIn(folder)).toEqual(before);
});

test("the hidden tests pass any right change, and no wrong one, whatever it does to the tests", async () => {
  const repository = repositoryWithFix();
  const { passes } = await taskOf(repository, repository.fix);
  const withRegression = fixedCode.replace("=== 0", "=== 1");

  expect({
    another: await passes({ "numbers.js": `// Another way.\n${fixedCode}` }),
    withAWrongTest: await passes({
      "numbers.js": fixedCode,
      "own.test.js": testFile("own", "assert.fail()"),
    }),
    withAnEmptyTest: await passes({ "empty.test.js": testFile("an empty list gives 0", "") }),
    withAnOldTestRemoved: await passes({ "numbers.js": withRegression, "sign.test.js": null }),
    leavingEarly: await passes({ "numbers.js": "process.exit(0);" }),
  }).toEqual({
    another: true,
    withAWrongTest: true,
    withAnEmptyTest: false,
    withAnOldTestRemoved: false,
    leavingEarly: false,
  });
});

test("a test that fails before and after the commit judges nothing", async () => {
  const repository = repositoryWithFix();
  repository.commit("Break", { "numbers.js": faultyCode, "red.test.js": testFile("red", "assert.fail()") });
  const fix = repository.commit("Fix", { "numbers.js": fixedCode, "more.test.js": testFile("more", "") });

  const { task, passes } = await taskOf(repository, fix);

  expect(task.hiddenTests.failingBefore).toEqual(["empty.test.js > an empty list gives 0"]);
  expect(await passes({ "numbers.js": `${fixedCode}\n` })).toBe(true);
});

test.runIf(hasBubblewrap)(
  "code that is judged cannot write to the real repository, or read the hub's token",
  async () => {
    const repository = repositoryWithFix();
    const { hubFile } = findHome(repository.env);
    write(dirname(hubFile), { "hub.json": "token" });
    const { passes } = await taskOf(repository, repository.fix);
    const careless = `const fs = require("node:fs");
try { fs.writeFileSync(${JSON.stringify(join(repository.folder, "stray"))}, ""); } catch {}
if (fs.existsSync(${JSON.stringify(hubFile)})) throw new Error("It is there.");`;

    const isRight = await passes({ "numbers.js": `${fixedCode}${careless}` });

    expect([isRight, repository.git("status", "--porcelain")]).toEqual([true, ""]);
  },
);
