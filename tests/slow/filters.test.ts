import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { contents, lines, read, sandbox, write } from "../host/workspace/sandbox.ts";
import { lacks } from "../rig/programs.ts";

const filters = [
  { program: "git-lfs", install: "git lfs install; git lfs track '*.bin'" },
  {
    program: "git-crypt",
    install: "git-crypt init; echo '*.bin filter=git-crypt diff=git-crypt' > .gitattributes",
  },
];

function filtered(install: string) {
  const box = sandbox();
  box.sh(install);
  write(box.root, { "image.bin": "small", "text.bin": lines() });
  box.commit();
  return box;
}

test.for(filters)(
  "with $program a run sees the real files, and its change lands beside the user's",
  async ({ program, install }, { skip }) => {
    skip(lacks(program), `${program} is not installed.`);
    const box = filtered(install);
    const before = box.gitFolder();
    const run = await box.start();
    const worktree = await run.worktree();
    expect(contents(worktree)).toEqual(contents(box.root));
    expect(box.git("-C", worktree, "status", "--porcelain")).toBe("");

    await run.step({ "text.bin": lines({ 0: "team" }) });
    expect((await run.runChecks("head -n 1 text.bin")).checks).toMatchObject([{ output: "team\n" }]);
    write(box.root, { "text.bin": lines({ 9: "mine" }) });
    expect(await run.land()).toMatchObject({ status: "applied" });
    await run.remove({ landed: true });

    expect(read(box.root, "text.bin")).toBe(lines({ 0: "team", 9: "mine" }));
    expect(box.gitFolder()).toEqual(before);
  },
);

test.for(filters)(
  "with $program a branch stores the filtered form, and merging it gives the real files",
  async ({ program, install }, { skip }) => {
    skip(lacks(program), `${program} is not installed.`);
    const box = filtered(install);
    const run = await box.start();
    const image = randomBytes(300_000);
    await run.step({ "image.bin": image, "new.bin": "plain text" });

    const { command } = await run.land("branch");
    await run.remove({ landed: true });
    expect(box.git("cat-file", "--batch-all-objects", "--batch")).not.toContain("plain text");
    box.sh(command);

    expect(readFileSync(join(box.root, "image.bin")).equals(image)).toBe(true);
    expect([read(box.root, "new.bin"), box.git("status", "--porcelain")]).toEqual(["plain text", ""]);
  },
);
