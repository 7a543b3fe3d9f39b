import { realpathSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { contents, read, sandbox, write } from "../sandbox.ts";

test("config, carried files and what setup makes are in the worktree and never in the result", async () => {
  const box = sandbox({ ".gitignore": ".env\ncerts/\n*.cache\n", lock: "0", "app/a": "0" });
  const extras = {
    "opencode.json": "{}",
    "app/.opencode/plugin/p.ts": "p",
    "app/.env": "KEY",
    "app/certs/dev/key": "k",
  };
  write(box.root, { ...extras, "app/.opencode/node_modules/m/index.js": "m" });
  const run = await box.start({ project: join(box.root, "app") });
  const setup = [
    "echo ran >> count; mkdir node_modules made; touch node_modules/x made/x s.cache; echo 1 > ../lock",
  ];
  const needs = { setup, carry: [".env", "cert*"] };
  const worktree = await run.worktree(1, needs);
  expect(contents(join(worktree, ".."))).toMatchObject(extras);
  expect(realpathSync(join(worktree, ".opencode/node_modules"))).toBe(
    join(box.root, "app/.opencode/node_modules"),
  );
  expect(await run.merge()).toEqual({ status: "unchanged" });

  write(worktree, { a: "stray", "stray/.gitignore": "hidden", "stray/hidden": "", "build.cache": "kept" });
  expect(await run.worktree(1, needs)).toBe(worktree);
  expect(contents(worktree)).toMatchObject({ a: "0", count: "ran\n", ".env": "KEY", "build.cache": "kept" });
  expect(read(worktree, "stray")).toBeUndefined();

  write(worktree, {
    "build.cache": null,
    "../.gitignore": "",
    "made/by-hand": "1",
    "node_modules/.cache/y": "",
  });
  box.sh("git add --all", worktree);
  expect(await run.merge()).toEqual({ status: "merged", files: [".gitignore", "app/made/by-hand"] });
  expect(run.git("ls-tree", "-r", "--name-only", run.workspace.branch)).not.toContain("opencode");

  await run.remove({ force: true });
  expect(read(box.root, "app/.opencode/node_modules/m/index.js")).toBe("m");
});

test("a failed setup gives its output, and is tried again", async () => {
  const run = await sandbox().start();
  expect(await run.openWorktree(1, { setup: ["echo no network; exit 3", "touch never"] })).toMatchObject({
    status: "setup_failed",
    result: { exitCode: 3, output: "no network\n" },
  });
  expect(Object.keys(contents(await run.worktree(1, { setup: ["touch done"] })))).toEqual(["a.txt", "done"]);
});

test("a carry glob outside the repository and a worktree 0 are refused", async () => {
  const run = await sandbox().start();
  await expect(run.openWorktree(1, { carry: ["../*"] })).rejects.toMatchObject({ code: "INVALID_SETTINGS" });
  await expect(run.openWorktree(0)).rejects.toMatchObject({ code: "INVALID_INPUT" });
});

test("a worktree and the check directory are set up again when the setup changes, and only then", async () => {
  const run = await sandbox().start();
  const [old, corrected] = [["echo x >> old"], ["echo x >> new"]];
  const seen = "cat old new 2>/dev/null | wc -l | tr -d ' '; ls new";
  await run.worktree(1, { setup: old });
  await run.runChecksAfter(old, "true");

  await run.worktree(1, { setup: corrected });
  const directory = await run.worktree(1, { setup: corrected });
  expect([read(directory, "old"), read(directory, "new")]).toEqual([undefined, "x\n"]);
  expect(await run.merge()).toEqual({ status: "unchanged" });
  await run.runChecksAfter(corrected, "true");
  expect((await run.runChecksAfter(corrected, seen)).checks[0].output.trim()).toBe("1\nnew");
});
