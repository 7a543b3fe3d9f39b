import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { contents, read, sandbox, temporaryFolder, write } from "../sandbox.ts";

const files = { ".gitignore": "ignored\n", same: "1", edited: "1", gone: "1", "src/a": "1", "lib/b": "1" };

test("a later run starts from the directories of an earlier one, with nothing that was done in them", async () => {
  const box = sandbox(files);
  const outside = temporaryFolder();
  const first = await box.start();
  const used = [first.workspace.plannerDirectory, await first.worktree()];
  const identity = (directory) => statSync(join(directory, "same"), { bigint: true }).ctimeNs;
  box.sh("touch ignored; git config core.pager hostile", used[0]);
  box.sh(
    `printf 2 > edited; rm gone; touch added ignored; git init -q src; mkfifo src/pipe; mv lib '${outside}'; ln -s '${outside}/lib' lib`,
    used[1],
  );
  await first.remove({ force: true });
  const spares = readdirSync(box.home.cache).filter((name) => name.startsWith("checkout-"));
  const kept = spares.map((name) => join(box.home.cache, name, "files"));
  expect(kept.map((folder) => contents(folder))).toEqual([files, files]);
  const identities = kept.map(identity).sort();

  write(box.root, { "src/a": "newer" });
  const second = await box.start({ runId: "run_2" });
  const reused = [second.workspace.plannerDirectory, await second.worktree()];
  expect(reused.map(identity).sort()).toEqual(identities);
  for (const directory of reused) {
    expect(contents(directory)).toEqual({ ...files, "src/a": "newer" });
    expect(readdirSync(join(directory, "src"))).toEqual(["a"]);
    expect(read(directory, ".git/config")).not.toContain("hostile");
  }
  expect(contents(outside)).toEqual({ "lib/b": "1" });
});

test("a later run's snapshot has every file as it is now, committed or not", async () => {
  const box = sandbox(files);
  write(box.root, { edited: "uncommitted", untracked: "1" });
  box.sh("touch -d '1 hour ago' edited untracked same");
  await (await box.start()).remove();
  box.sh("printf 2 > same; touch -d '2 hours ago' same");

  const second = await box.start({ runId: "run_2" });
  const stored = ["edited", "untracked", "same"].map((path) => second.git("show", `HEAD:${path}`));
  expect(stored).toEqual(["uncommitted", "1", "2"]);
});

test("emptying the cache takes neither a run's patch nor work that has not landed", async () => {
  const box = sandbox(files);
  const first = await box.start();
  await first.step({ edited: "merged" });
  const { patchFile } = (await first.runChecks()).changes;
  write(await first.worktree(), { added: "not handed in" });
  const { takeCommand } = await first.remove();

  await box.startDetected({ runId: "run_2", settings: { cacheSize: 0 } });
  expect(readdirSync(box.home.cache)).toEqual(["transit"]);
  expect(readFileSync(patchFile, "utf8")).toContain("+merged");
  box.sh(takeCommand);
  expect(contents(box.root)).toEqual({ ...files, edited: "merged", added: "not handed in" });
});
