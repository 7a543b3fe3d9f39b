import { mkdirSync } from "node:fs";
import { delimiter, join } from "node:path";
import { expect, test } from "vitest";
import { usersEnvironment } from "../../../bench/evaluate/users-environment.ts";
import { temporaryFolder } from "../../host/workspace/sandbox.ts";
import { checkout } from "../../rig/drivers/index.ts";
import { check, evaluate, fixedCode, repositoryWithFix, testFile } from "./repository.ts";

test.each([
  [[], "Name a repository and at least one commit."],
  [["."], "Name a repository and at least one commit."],
  [[".", "HEAD", "--fast"], "Unknown option '--fast'"],
  [[".", "HEAD", "--minutes", "soon"], "--minutes must be a number above 0"],
  [[".", "HEAD", "--gate", "--model", "a/b"], "--gate asks no model"],
  [["nowhere", "HEAD"], "nowhere does not exist. Name the folder of a git repository."],
  [[".", "HEAD"], "is not the top folder of a git repository."],
])("the arguments %j are refused", async (args, words) => {
  const ended = await evaluate(args, { PATH: process.env.PATH, HOME: temporaryFolder() });

  expect(ended).toEqual({ code: 2, stdout: "", stderr: expect.stringContaining(words) });
});

test("a folder inside a repository, and a workflow that does not exist, are refused", async () => {
  const { folder, env, fix } = repositoryWithFix();
  mkdirSync(join(folder, "inner"));

  expect((await evaluate([join(folder, "inner"), fix], env)).stderr).toContain("It is a folder inside one.");
  expect(await evaluate([folder, fix, "--workflow", "teem"], env)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("teem"),
  });
});

test("every commit that cannot be a task is named with its cause, before any attempt", async () => {
  const { folder, env, git, commit, root, fix } = repositoryWithFix();
  const change = (name: string, assertion: string) => ({
    "numbers.js": `${fixedCode}// ${name}\n`,
    [`${name}.test.js`]: testFile(name, assertion),
  });
  const causes = {
    nonsense: "is not a commit of",
    [`${root}..${fix}`]: "is not a commit of",
    [root]: "has no parent to start from.",
    [git("commit-tree", "-m", "Merge", "-p", root, "-p", fix, "HEAD^{tree}")]: "is a merge.",
    [commit("Untested", { "numbers.js": `${fixedCode}\n` })]: "changes no test file",
    [commit("Only a test", { "more.test.js": testFile("more", "") })]: "changes only test files",
    [commit("", change("silent", ""))]: "has no message",
    [commit("Idle", change("idle", "assert.ok(mean)"))]: "has no test that fails on its parent",
    [commit("Red", change("red", "assert.fail()"))]: "fails its own tests here: red.test.js > red.",
  };

  const { code, stdout, stderr } = await evaluate(
    [folder, fix, ...Object.keys(causes), "--check", check],
    env,
  );

  expect({ code, stdout }).toEqual({ code: 2, stdout: "" });
  for (const [name, cause] of Object.entries(causes)) expect(stderr).toContain(`${name} ${cause}`);
  expect(stderr).toContain("Leave these out, or add --skip-unusable.");
});

test.each([
  [[], "has no check that could be detected. Name the tests' command with --check."],
  [["--check", "no-such-runner"], "does not pass `no-such-runner` here."],
  [["--check", check, "--setup", "echo no network; false"], "failed:\nno network"],
])("with the flags %j the tests cannot run, and the message says why", async (flags, words) => {
  const { folder, env, fix } = repositoryWithFix();

  const ended = await evaluate([folder, fix, "--skip-unusable", ...flags], env);

  expect(ended).toMatchObject({ code: 2, stderr: expect.stringContaining(words) });
});

test("the programs that npm adds for a script do not hide the user's own", () => {
  const own = ["/elsewhere/node_modules/.bin", "/usr/bin"];
  const added = [join(checkout, "node_modules", ".bin"), join(checkout, "..", "node_modules", ".bin")];

  expect(usersEnvironment({ PATH: [...added, ...own].join(delimiter) }).PATH).toBe(own.join(delimiter));
});
