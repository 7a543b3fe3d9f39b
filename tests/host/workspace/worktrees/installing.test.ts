import { chmodSync, existsSync, readdirSync, readlinkSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { contents, read, sandbox, temporaryFolder, write } from "../sandbox.ts";

const packages = `for name in a b c; do mkdir -p node_modules/$name; cp package-lock.json node_modules/$name/index.js; done`;

/** A project whose `npm` and `bun` run this script, and count how often. */
function project(script = packages, files = {}) {
  const box = sandbox({ ".gitignore": "node_modules/\n", "package-lock.json": "1", code: "1", ...files });
  write(box.top, { "bin/npm": `#!/bin/sh\nprintf . >> '${box.top}/installs'\n${script}` });
  chmodSync(join(box.top, "bin/npm"), 0o755);
  symlinkSync("npm", join(box.top, "bin/bun"));
  let runs = 0;
  const start = ({ variables = {}, ...settings } = {}) =>
    box.startDetected({
      runId: `run_${++runs}`,
      variables: { PATH: `${box.top}/bin:${box.env.PATH}`, ...variables },
      settings: { setup: ["npm ci"], ...settings },
    });
  const open = async (options = {}) => (await start(options)).worktree();
  return { ...box, start, open, installs: () => read(box.top, "installs")?.length ?? 0 };
}

const modules = (directory) => contents(join(directory, "node_modules"));
const pristine = { "a/index.js": "1", "b/index.js": "1", "c/index.js": "1" };

test("directories that open at once install once, and each has files of its own", async () => {
  const { start, installs } = project();
  const run = await start();
  const [first, second] = await Promise.all([run.worktree(1), run.worktree(2), run.check({ checks: [":"] })]);
  write(first, { "node_modules/a/index.js": "edited" });
  expect([modules(second), modules(await run.worktree(3))]).toEqual([pristine, pristine]);
  expect(installs()).toBe(1);
});

test("a later run takes over the packages that nobody touched, and none that somebody did", async () => {
  const { start, open, installs, sh } = project();
  const run = await start();
  const used = await run.worktree();
  const inode = (directory) => statSync(join(directory, "node_modules/c/index.js")).ino;
  const untouched = inode(used);
  // The same size and the same modification time.
  sh(
    "cp -p a/index.js kept; printf 2 > a/index.js; touch -r kept a/index.js; rm -r b; mkdir added",
    join(used, "node_modules"),
  );
  await run.remove({ force: true });

  const next = await open();
  expect(modules(next)).toEqual(pristine);
  expect(readdirSync(join(next, "node_modules")).sort()).toEqual(["a", "b", "c"]);
  expect([inode(next), installs()]).toEqual([untouched, 1]);
});

test.each([
  ["is cached", { setup: ["bun install"] }],
  ["is not cached", { setup: ["bun install"], cacheSize: 0 }],
  ["follows another command", { setup: ["touch prepared && bun install"] }],
])("a package that is linked to the user's store becomes a copy, if its install %s", async (_, settings) => {
  const { open, top } = project('mkdir -p node_modules/a; ln "$HOME/store" node_modules/a/index.js');
  write(top, { store: "1" });
  const directory = await open({ sandbox: "off", ...settings });
  expect(modules(directory)).toEqual({ "a/index.js": "1" });
  write(directory, { "node_modules/a/index.js": "edited" });
  expect(read(top, "store")).toBe("1");
});

test("a file or link that names its directory names the new one", async () => {
  const { start, open } = project(
    `mkdir -p node_modules/.bin; echo "$PWD" > node_modules/.bin/tool; ln -s "$PWD/code" node_modules/self`,
  );
  const run = await start();
  await run.worktree();
  await run.remove();
  for (const directory of [await open(), await open()]) {
    expect(read(directory, "node_modules/.bin/tool")).toBe(`${directory}\n`);
    expect(readlinkSync(join(directory, "node_modules/self"))).toBe(join(directory, "code"));
  }
});

test.each([
  [
    "a binary that names its directory",
    `mkdir node_modules; printf '\\0%s' "$PWD" > node_modules/addon`,
    {},
    {},
  ],
  ["an install after another command", packages, {}, { setup: ["touch prepared", "npm ci"] }],
  ["Yarn's map to the user's own cache", "touch .pnp.cjs", {}, {}],
  ["such a map that is committed", "mkdir .yarn; touch .yarn/install-state.gz", { ".pnp.cjs": "" }, {}],
  [
    "pnpm's links to the user's own store",
    'mkdir -p node_modules "$HOME/store"; ln -s "$HOME/store" node_modules/a',
    {},
    {},
  ],
  ["a cache that is turned off", packages, {}, { cacheSize: 0 }],
])("%s is installed each time", async (_, script, files, settings) => {
  const { open, installs } = project(script, files);
  await open(settings);
  await open(settings);
  expect(installs()).toBe(2);
});

test("a new lock file, variable or ignored .npmrc needs a new install, and new code or a new terminal none", async () => {
  const { open, installs, root } = project(packages, {
    ".gitignore": "node_modules/\n.npmrc\n",
    "package.json": '{"main": "./code", "scripts": {"prepare": "husky"}}',
  });
  await open();
  write(root, { code: "2" });
  await open({ variables: { TMUX_PANE: "%2" } });
  expect(installs()).toBe(1);
  write(root, { "package-lock.json": "2" });
  expect(read(await open(), "node_modules/a/index.js")).toBe("2");
  await open({ variables: { NODE_ENV: "production" } });
  write(root, { ".npmrc": "omit=dev" });
  await open({ carry: [".npmrc"] });
  expect(installs()).toBe(4);
});

test("another install command or `env` setting needs a new install", async () => {
  const { open, installs } = project();
  const counts = [];
  for (const settings of [{}, { setup: ["npm ci --omit=dev"] }, { env: { NODE_ENV: "production" } }]) {
    await open(settings);
    counts.push(installs());
  }
  expect(counts).toEqual([1, 2, 3]);
});

test("an install in a directory that a worker has had reaches no other directory", async () => {
  const { start } = project("mkdir node_modules; cat .npmrc > node_modules/config; true", {
    ".gitignore": "node_modules/\n.npmrc\n",
  });
  const run = await start();
  write((await run.openWorktree(1)).directory, { ".npmrc": "the worker's" });
  expect(modules(await run.worktree(1))).toEqual({ config: "the worker's" });
  expect(modules(await run.worktree(2))).toEqual({ config: "" });
});

test.each([
  ["runs the project's own script", { "package.json": '{"scripts": {"postinstall": "husky && generate"}}' }],
  ["copies a folder of the project", { "package.json": '{"devDependencies": {"local": "./local"}}' }],
  ["injects a workspace's packages", { "pnpm-lock.yaml": "settings:\n  injectWorkspacePackages: true\n" }],
])("an install that %s holds only for the same files", async (_, files) => {
  const { open, installs, root } = project("mkdir node_modules; cp code node_modules", files);
  await open();
  await open();
  write(root, { code: "2" });
  expect(read(await open(), "node_modules/code")).toBe("2");
  expect(installs()).toBe(2);
});

test("a build after the install runs each time, and what it writes reaches no other directory", async () => {
  const { open, installs, root } = project();
  const setup = ["npm ci", "cat code >> node_modules/a/built"];
  await open({ setup });
  write(root, { code: "2" });
  expect(read(await open({ setup }), "node_modules/a/built")).toBe("2");
  expect(installs()).toBe(1);
});

test("a damaged cache is replaced by an install", async () => {
  const { open, installs, home } = project();
  await open();
  const master = readdirSync(home.cache).find((name) => name.startsWith("packages-"));
  write(join(home.cache, master), { "files/node_modules/b/index.js": "" });
  expect(modules(await open())).toEqual(pristine);
  await open();
  expect(installs()).toBe(2);
});

test("a link in place of a folder does not lead the cache to somebody else's files", async () => {
  const { start } = project("mkdir -p web/node_modules/a", { "web/index.js": "" });
  const theirs = temporaryFolder({ "node_modules/a/index.js": "theirs" });
  const run = await start();
  const directory = await run.worktree();
  write(directory, { web: null });
  symlinkSync(theirs, join(directory, "web"));
  await run.remove({ force: true });
  expect(existsSync(directory)).toBe(false);
  expect(contents(theirs)).toEqual({ "node_modules/a/index.js": "theirs" });
});
