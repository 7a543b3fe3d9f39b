import { expect, test } from "vitest";
import { read, sandbox, timeoutMs } from "./sandbox.ts";

async function started(isolation = "worktree") {
  const box = sandbox({ a: "a\n", gone: "", ".gitignore": "cache\n" });
  const run = await box.start({ isolation });
  const command = (key, command, setup = []) =>
    box.workspaces.runCommand({
      workspace: run.workspace,
      key,
      command,
      timeoutMs,
      preparation: { setup, carry: [] },
    });
  return { box, run, command };
}

test.each(["worktree", "none"])(
  "with isolation %s, what a command changes is part of the result, once for its key",
  async (isolation) => {
    const { run, command, box } = await started(isolation);
    await run.step({ a: "step\n" });
    const format = "echo tidy >> a; rm gone; touch new cache";
    const first = await command("key", format, ["touch tool"]);
    expect(await command("key", format, ["touch tool"])).toEqual(first);
    expect(read(box.root, "a")).toBe(isolation === "none" ? "step\ntidy\n" : "a\n");

    const { tree, changes } = await run.runChecks();
    expect(first).toMatchObject({ tree, result: { status: "passed" } });
    expect(run.git("ls-tree", "--name-only", tree).split("\n")).toEqual([".gitignore", "a", "new"]);
    expect(changes.diff).toContain("+step\n+tidy\n");
    expect(await run.step({})).toEqual({ status: "unchanged" });
  },
);

test("a command that fails, or whose setup does, changes nothing", async () => {
  const { run, command } = await started();
  expect((await command("one", "echo half > a; echo broken; false")).result).toMatchObject({
    status: "failed",
    output: expect.stringContaining("broken"),
  });
  expect((await command("two", "echo x > a", ["false"])).result.output).toContain("setup command `false`");
  await command("three", "true");
  expect((await run.runChecks()).changes.files).toEqual([]);
});
