import { join } from "node:path";
import { expect, test } from "vitest";
import { contents, read, sandbox } from "../sandbox.ts";

/** The branches `main` and `other`, whose last commits conflict. */
function forked() {
  const box = sandbox({ a: "0\n" });
  box.sh(`git switch -qc other; echo other > a; git commit -qam Other
    git switch -q main; echo 1 > a; git commit -qam One; echo 2 > a; git commit -qam Two`);
  return box;
}

test.each([
  [
    "git switch -q other",
    "git switch -q main",
    "You are on the branch other, and the change was made for the branch main.",
  ],
  ["git switch -qc ahead; git commit -qm Ahead --allow-empty", "git switch -q main", "the branch ahead"],
  ["git switch -q --detach", "git switch -q main", "a detached HEAD"],
  ["git rebase other", "git rebase --abort", "in the middle of a rebase"],
  ["git rebase --apply other", "git rebase --abort", "in the middle of a rebase"],
  ["git merge other", "git merge --abort", "in the middle of a merge"],
  ["git cherry-pick other", "git cherry-pick --abort", "in the middle of a cherry-pick"],
  ["git revert main^", "git revert --abort", "in the middle of a revert"],
  ["git format-patch --stdout -1 other | git am", "git am --abort", "in the middle of `git am`"],
  ["git bisect start main main~2", "git bisect reset", "in the middle of a bisection"],
])("after `%s` the change waits on its branch", async (leave, comeBack, reason) => {
  const box = forked();
  const run = await box.start();
  await run.step({ b: "team" });
  box.sh(`${leave} || true`);
  const before = contents(box.root);

  const landing = await run.land("apply", { ifMoved: "update" });
  expect(landing).toMatchObject({ status: "postponed", reason: expect.stringContaining(reason) });
  expect(contents(box.root)).toEqual(before);

  box.sh(comeBack);
  expect(box.git("log", "--format=%s", "--name-only", `main..${landing.branch}`)).toBe("The change\n\nb");
  expect(await run.land("apply", { ifMoved: "update" })).toEqual({ status: "applied" });
});

test.each([
  ["is still at that step", "true", "applied"],
  ["has been finished", "git rebase --skip; git rebase --skip", "applied"],
  ["has gone on to another step", "git commit -qam Mine; git rebase --continue", "postponed"],
])("a run that was started in a rebase which %s", async (_, command, status) => {
  const box = forked();
  box.sh("git rebase other || true");
  const run = await box.start();
  await run.step({ b: "team" });
  box.sh(`${command} || true`);
  expect((await run.land()).status).toBe(status);
});

test("a later landing does not take the rebase that it starts in for the place that the change was made for", async () => {
  const box = forked();
  const parent = await box.start({ runId: "run_parent" });
  await parent.step({ b: "team" });
  box.sh("git rebase other || true");
  await parent.land();
  expect((await (await box.start({ parent: parent.workspace })).land()).status).toBe("postponed");
});

test.each([
  ["git commit -qm Mine --allow-empty", "applied"],
  ["git switch -q --detach other", "postponed"],
])("a run that was started on a detached HEAD, after `%s`, is %s", async (command, status) => {
  const box = forked();
  box.git("switch", "-q", "--detach");
  const run = await box.start();
  await run.step({ b: "team" });
  box.sh(command);
  expect((await run.land()).status).toBe(status);
});

test("a linked worktree is held up by its own merge only", async () => {
  const box = forked();
  const project = join(box.top, "linked");
  box.git("worktree", "add", "-q", "-b", "linked", project);
  const [inMain, inLinked] = [await box.start(), await box.start({ runId: "run_2", project })];
  for (const run of [inMain, inLinked]) await run.step({ b: "team" });
  box.sh("git merge other || true", project);

  expect([(await inMain.land()).status, (await inLinked.land()).status]).toEqual(["applied", "postponed"]);
  expect(read(project, "b")).toBeUndefined();
});
