import { expect, test } from "vitest";
import { contents, lines, read, sandbox, write } from "../sandbox.ts";

test.each([
  ["still exist", false],
  ["were removed", true],
])(
  "a follow-up has both of two conflicting worktrees that %s, and merges no step until that is settled",
  async (_, isRemoved) => {
    const box = sandbox({ "a.txt": lines(), "logo.png": "\0" });
    const first = await box.start();
    write(await first.worktree(1), { "a.txt": lines({ 0: "only one", 6: "one" }), "logo.png": "\0one" });
    write(await first.worktree(2), { "a.txt": lines({ 6: "two", 11: "only two" }), "logo.png": "\0two" });
    if (isRemoved) await first.remove();

    const next = await box.start({ runId: "run_2", parent: first.workspace, followUp: "on_files" });
    const worktree = await next.worktree();
    const { "a.txt": text, ...logos } = contents(worktree);
    expect(text).toMatch(/^only one\n.*<{7}.*two\n={7}\none\n>{7}.*only two\n$/s);
    expect(Object.values(logos).sort()).toEqual(["\0one", "\0two"]);

    const setAside = Object.keys(logos).find((name) => name !== "logo.png");
    expect(await next.merge()).toEqual({ status: "conflict", files: ["a.txt", setAside] });
    write(worktree, { "a.txt": lines({ 6: "both" }), [setAside]: null });
    expect((await next.merge()).status).toBe("merged");
    expect((await next.land()).status).toBe("applied");
    expect(contents(box.root)).toEqual({ "a.txt": lines({ 6: "both" }), "logo.png": "\0two" });
  },
);

test("a follow-up has the edits of a worker that was settling a conflict", async () => {
  const box = sandbox();
  const first = await box.start();
  write(await first.worktree(2), { "a.txt": lines({ 6: "two" }) });
  await first.step({ "a.txt": lines({ 6: "one" }) });
  expect((await first.merge(2)).status).toBe("conflict");

  const next = await box.start({ runId: "run_2", parent: first.workspace, followUp: "on_files" });
  expect(read(await next.worktree(), "a.txt")).toMatch(/two\n={7}\none/);
});

test("a change that was not applied can land and be undone after its worktrees are gone", async () => {
  const box = sandbox();
  const first = await box.start();
  await first.step({ b: "1" });
  await first.runChecks();
  box.git("switch", "-qc", "other");
  expect((await first.land()).status).toBe("postponed");
  await first.remove();

  const later = await box.start({ runId: "run_2", parent: first.workspace });
  expect((await later.land()).status).toBe("applied");
  expect(read(box.root, "b")).toBe("1");
  await (await box.start({ runId: "run_3" })).undo("run_2");
  expect(read(box.root, "b")).toBeUndefined();
});
