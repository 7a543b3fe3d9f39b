import { chmodSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createEnvironments } from "../../../src/host/environment/environments.ts";
import { installFolders, readableFolders } from "../../../src/host/environment/folders.ts";
import { EnvironmentRecord } from "../../../src/host/environment/record.ts";
import { contents, sandbox, temporaryFolder, write } from "../workspace/sandbox.ts";

async function begun(user = (_box) => ({}), fields = {}) {
  const box = sandbox({ ".gitignore": "ignored/\n", "bin/tool": "", "deleted.json": "" });
  const worktree = join(box.home.worktrees, "run_1", "worktree");
  write(worktree, { "bin/tool": "" });
  const environments = createEnvironments(box);
  const record = EnvironmentRecord.parse({ checkout: box.root, managerSessionID: "ses_1", ...fields });
  await environments.begin("run_1", record, { ...box.env, ...user(box) });
  return {
    ...box,
    worktree,
    environments,
    variables: () => environments.variables("run_1", join(worktree, "bin")),
  };
}

test("a command sees the user's variables, CI=1 and the setting, and none of OpenCode's own", async () => {
  const user = { TERM: "xterm-kitty", FORCE_COLOR: "1", FLAGS: "-a", A: "user" };
  const dropped = { BUN_BE_BUN: "1", GIT_DIR: "/x", TEAM_RELAY_TICKET: "t", OPENCODE_PASSWORD: "p" };
  const run = await begun(() => ({ ...user, ...dropped, TEAM_RELAY_CLUSTER: "u" }), {
    env: { A: "$B `id`", FLAGS: "$FLAGS -b" },
  });
  expect(await run.variables()).toEqual({ ...run.env, ...user, CI: "1", A: "$B `id`", FLAGS: "-a -b" });
});

test.each([
  ["a list of paths", "ROOT/src:/opt/lib::ROOT", "TREE/src:/opt/lib::TREE"],
  ["a path through a link", "TOP/link/src/", "TREE/src/"],
  ["flags", '-IROOT/include --require "ROOT/a.js"', '-ITREE/include --require "TREE/a.js"'],
  ["a URL", "sqlite:///ROOT/a.db", "sqlite:///TREE/a.db"],
  ["ignored build output", "ROOT/ignored/build", "TREE/ignored/build"],
  ["a file that the change deletes", "ROOT/deleted.json", "TREE/deleted.json"],
  ["an ignored key file", "ROOT/ignored/key.pem", "ROOT/ignored/key.pem"],
  ["an ignored toolchain", "ROOT/ignored/jdk", "ROOT/ignored/jdk"],
  ["other folders with similar names", "ROOT-old/a:/mntROOT", "ROOT-old/a:/mntROOT"],
])("a variable with %s is redirected as it should be", async (_, given, expected) => {
  const run = await begun((box) => ({ VALUE: given.replaceAll("ROOT", box.root).replace("TOP", box.top) }));
  write(run.root, { "ignored/key.pem": "", "ignored/jdk/bin/java": "", "ignored/build/a": "" });
  symlinkSync(run.root, join(run.top, "link"));
  expect((await run.variables()).VALUE).toBe(
    expected.replaceAll("ROOT", run.root).replaceAll("TREE", run.worktree),
  );
});

test("PATH leads to the worktree's programs, and to the checkout's only in a folder that the worktree lacks", async () => {
  const run = await begun(({ root }) => ({ PATH: `${root}/bin:${root}/ignored:/usr/bin`, HOME: root }));
  const { root, worktree } = run;
  expect(await run.variables()).toMatchObject({
    PATH: `${worktree}/bin:${worktree}/ignored:${root}/ignored:/usr/bin`,
    HOME: root,
  });
  expect((await run.environments.variables("run_1", root)).PATH).toBe(`${root}/bin:${root}/ignored:/usr/bin`);
});

test("the project's settings take effect one by one, when they are approved", async () => {
  const run = await begun(undefined, { proposed: { env: { A: "theirs" }, sandbox: "off" } });
  expect((await run.variables()).A).toBeUndefined();
  await run.environments.approve("run_1", ["env"]);
  expect((await run.variables()).A).toBe("theirs");
  expect((await run.environments.record("run_1")).sandbox).toBe("auto");
});

test("no secret is stored, and after a restart a run has its toolchains and the session's variables", async () => {
  const run = await begun(({ top }) => ({ PATH: "/first", JAVA_HOME: top, API_KEY: "/old-secret" }));
  expect(JSON.stringify(contents(run.home.root))).not.toContain("old-secret");
  expect(statSync(join(run.home.runs, "run_1")).mode & 0o077).toBe(0);

  const ofSession = async (id) => ({ PATH: "/second", JAVA_HOME: "/other", API_KEY: `of ${id}` });
  expect(await createEnvironments({ ...run, ofSession }).userVariables("run_1")).toEqual({
    PATH: "/first:/second",
    HOME: run.top,
    JAVA_HOME: run.top,
    API_KEY: "of ses_1",
  });
});

test("toolchains and caches are readable, but no credentials and never the whole home folder", () => {
  const HOME = temporaryFolder({ "sdk/go/src/runtime/a.go": "", "sdk/go/bin/go": "", "go/bin/lint": "" });
  chmodSync(join(HOME, "sdk/go/bin/go"), 0o755);
  const env = { HOME, PATH: join(HOME, "sdk/go/bin"), JAVA_HOME: HOME, CARGO_HOME: "/opt/cargo" };
  const isReadable = (file) => readableFolders(env).some((folder) => file.startsWith(`${folder}/`));

  const sources = [`${HOME}/sdk/go/src/fmt/print.go`, `${HOME}/go/pkg/mod/a`, "/opt/cargo/registry/src/a"];
  const secrets = [`${HOME}/.ssh/id`, `${HOME}/.m2/settings.xml`, "/opt/cargo/credentials.toml"];
  expect([...sources, ...secrets].filter(isReadable)).toEqual(sources);
  expect(installFolders(EnvironmentRecord.parse({}), env)).toEqual([join(HOME, "go/bin")]);
});

test.each([
  ["CARGO_TARGET_DIR", { CARGO_TARGET_DIR: "/shared" }, ""],
  ["CARGO_TARGET_DIR", { CARGO_BUILD_TARGET_DIR: "/shared" }, ""],
  ["CARGO_TARGET_DIR", {}, '[build]\ntarget-dir = "shared"'],
  ["CARGO_BUILD_BUILD_DIR", {}, "build.build-dir = '/shared'"],
  ["MIX_BUILD_ROOT", { MIX_BUILD_ROOT: "../../shared" }, ""],
])("each directory has its own %s in place of a shared one: %j %j", async (name, user, config) => {
  const run = await begun(() => user);
  write(run.top, { ".cargo/config.toml": config });
  expect((await run.variables())[name]).toBe(join(run.worktree, ".git/build", name));
  expect((await run.environments.variables("run_1", run.root))[name]).toBe(user[name]);
});

test("a build folder that lies in the project stays where it is", async () => {
  const run = await begun(() => ({ MIX_BUILD_ROOT: "out" }));
  write(run.worktree, { ".cargo/config.toml": '[build]\ntarget-dir = "out"\n# build-dir = "/shared"' });
  expect(await run.variables()).toEqual({ ...run.env, CI: "1", MIX_BUILD_ROOT: "out" });
});
