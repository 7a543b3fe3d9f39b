import { readlinkSync, realpathSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { contents, read, sandbox, write } from "../workspace/sandbox.ts";

/** A project in which git ignores all of these files. */
function withIgnored(ignored, tracked = {}) {
  const box = sandbox({
    ".gitignore": Object.keys(ignored)
      .map((path) => `/${path}\n`)
      .join(""),
    "web/a": "0",
    ...tracked,
  });
  write(box.root, ignored);
  return box;
}

test("setup and checks get the .env files, workers do not, and they never land", async () => {
  const box = withIgnored({ ".env": "", "web/.env.test.local": "B", ".env.production": "C" });
  write(box.root, { ".env": `DB=sqlite:///${box.root}/db\n` });
  const run = await box.startDetected({
    settings: { setup: ["test -f .env && test -f web/.env.test.local"] },
  });
  expect(run.survey.withheld).toEqual([".env", "web/.env.test.local"]);
  expect(Object.keys(contents(await run.worktree()))).toEqual([".gitignore", "web/a"]);

  await run.step({ ".gitignore": "" });
  const { checks, changes } = await run.check({
    checks: ['grep -F "///$PWD/db" .env', "ls .env.production"],
  });
  expect(checks.map(({ status }) => status)).toEqual(["passed", "failed"]);
  expect(changes.files).toMatchObject([{ path: ".gitignore" }]);

  write(box.root, { ".env": "CORRECTED" });
  expect((await run.check({ checks: ["cat .env"] })).checks[0].output).toBe("CORRECTED");
});

test("a failed setup leaves no .env in a worker's directory", async () => {
  const run = await withIgnored({ ".env": "A" }).startDetected();
  const { result } = await run.openWorktree(1, { setup: ["pwd; false"] });
  expect(read(result.output.trim(), "web/a")).toBe("0");
  expect(read(result.output.trim(), ".env")).toBeUndefined();
});

test.each([
  ["carry", {}, { carry: [".env"] }],
  [".worktreeinclude", { ".worktreeinclude": "\uFEFF# For workers\r\n.env\r\n" }, {}],
])("workers get a .env through %s", async (_, files, settings) => {
  const run = await withIgnored({ ".env": "A", ".env.test": "B" }, files).startDetected({ settings });
  expect(run.survey.withheld).toEqual([".env.test"]);
  await run.worktree();
  expect([read(await run.worktree(), ".env"), read(await run.worktree(), ".env.test")]).toEqual([
    "A",
    undefined,
  ]);
  expect(await run.merge()).toEqual({ status: "unchanged" });
});

test("instructions, and the files that OpenCode's config reads, reach the planner and the implementer", async () => {
  const config = {
    instructions: ["notes/*.md", "https://example.com/a.md", "../outside.md"],
    provider: { a: { options: { apiKey: "{file:./keys/a}" } } },
    plugin: ["./local/plugin"],
    mcp: { local: { command: ["node", "tools/mcp.js"] } },
    permission: { read: { "keys/b": "deny" } },
  };
  const needed = {
    "AGENTS.md": "1",
    "web/CLAUDE.md": "2",
    "notes/a.md": "3",
    "keys/a": "4",
    "local/plugin/index.ts": "7",
    "tools/mcp.js": "5",
    ".claude/skills/s/SKILL.md": "6",
  };
  const box = withIgnored(
    { ...needed, "keys/b": "" },
    { "opencode.jsonc": `// Config\n${JSON.stringify(config)}` },
  );
  const run = await box.startDetected();
  for (const directory of [await run.worktree(), run.workspace.plannerDirectory]) {
    expect(contents(directory)).toMatchObject(needed);
    expect(read(directory, "keys/b")).toBeUndefined();
  }
  expect(await run.merge()).toEqual({ status: "unchanged" });
});

test("a link leads where it does in the checkout, but to the worktree's own code, and that is no change", async () => {
  const box = sandbox({ "lib/a": "0", ".gitignore": "carried\n" });
  write(box.top, { "shared/b": "" });
  for (const name of ["absolute", "carried"]) symlinkSync(join(box.root, "lib"), join(box.root, name));
  symlinkSync("../my project/lib", join(box.root, "around"));
  symlinkSync("../shared", join(box.root, "outside"));
  box.commit();
  const run = await box.startDetected({ settings: { carry: ["carried"] } });

  expect(await run.step({ "lib/a": "1" })).toMatchObject({ files: ["lib/a"] });
  const { checks } = await run.check({ checks: ["cat absolute/a carried/a around/a outside/b"] });
  expect(checks).toMatchObject([{ status: "passed", output: "111" }]);
  expect(realpathSync(join(await run.worktree(), "absolute"))).toBe(join(await run.worktree(), "lib"));

  await run.shell("ln -sfn lib/a around");
  expect(await run.merge()).toMatchObject({ files: ["around"] });
  await run.land();
  expect(readlinkSync(join(box.root, "absolute"))).toBe(join(box.root, "lib"));
});

test("a script becomes a check only if it ends, passes and changes no file", async () => {
  const run = await sandbox().startDetected();
  const trials = [
    "exec sleep 600",
    "false",
    "echo fixed > a.txt",
    "touch new",
    "test -s a.txt && test ! -e new",
  ];
  const { adopted } = await run.check({ checks: ["rm a.txt"], trials, timeoutMs: 2000 });
  expect(adopted).toEqual(trials.slice(-1));
});
