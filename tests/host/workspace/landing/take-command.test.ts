import { join } from "node:path";
import { expect, test } from "vitest";
import { contents, lines, read, sandbox, write } from "../sandbox.ts";

test("taking the work again brings only what is new, or what the user has discarded", async () => {
  const box = sandbox();
  const run = await box.start();
  const take = () => box.sh(run.workspace.takeCommand);
  await run.step({ "a.txt": lines({ 1: "one" }), added: "1\n", brief: "1\n" });
  take();
  const all = { "a.txt": lines({ 1: "one", 2: "two" }), added: "2\n" };
  write(await run.worktree(), { ...all, brief: null });
  await run.remove();
  take();
  take();
  expect(contents(box.root)).toEqual(all);

  box.sh("git restore .; git clean -fq");
  take();
  expect(contents(box.root)).toEqual(all);
});

test("a conflict is named with no advice to stage, and is not made again once it is settled", async () => {
  const box = sandbox();
  const run = await box.start();
  await run.step({ "a.txt": lines({ 1: "team" }) });
  write(box.root, { "a.txt": lines({ 1: "mine" }) });
  const said = box.sh(`${run.workspace.takeCommand} 2>&1 || echo failed`).toString();
  expect(said).toMatch(/conflict[\s\S]*a\.txt[\s\S]*failed/);
  expect(said).not.toContain("git add");
  expect(read(join(box.home.runs, "run_1", "replaced"), "a.txt")).toBe(lines({ 1: "mine" }));

  write(box.root, { "a.txt": lines({ 1: "both" }) });
  box.sh(run.workspace.takeCommand);
  expect(read(box.root, "a.txt")).toBe(lines({ 1: "both" }));
});
