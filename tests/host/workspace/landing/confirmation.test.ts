import { chmodSync, statSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { EnvironmentRecord, writeEnvironmentRecord } from "../../../../src/host/environment/record.ts";
import { HOST_IS_LEAVING } from "../../../../src/host/leaving.ts";
import { hasBubblewrap, hasOverlay } from "../../../rig/containment.ts";
import { contents, lines, read, sandbox, timeoutMs, write } from "../sandbox.ts";

const change = { "a.txt": lines({ 5: "team" }), added: "team", secret: null };
const failsWithChange = "! grep team a.txt";
const alwaysFails = "echo 'Error: no database'; exit 1";

/** A run whose change has just been applied. */
async function applied(environment) {
  const box = sandbox({ "a.txt": lines(), secret: "0" });
  chmodSync(join(box.root, "secret"), 0o600);
  const run = await box.start();
  if (environment) await writeEnvironmentRecord(box.home, "run_1", EnvironmentRecord.parse(environment));
  await run.step(change);
  await run.land("apply", { confirms: true });

  /** Makes a check wait in its nth run until `meanwhile` has happened. */
  function pausing(nth, check) {
    const command = `echo >> "$HOME/runs"; if [ $(wc -l < "$HOME/runs") = ${nth} ]; then
      touch "$HOME/paused"; until [ -e "$HOME/go" ]; do sleep 0.02; done; fi; ${check}`;
    const paused = () =>
      vi.waitUntil(() => read(box.top, "paused") === "", { timeout: timeoutMs, interval: 10 });
    async function meanwhile(action) {
      await paused();
      await action();
      write(box.top, { go: "" });
    }
    return { command, paused, meanwhile };
  }
  /** Confirms, while the user runs a shell command during the check's nth run. */
  async function confirmWhile(nth, check, typed) {
    const { command, meanwhile } = pausing(nth, check);
    const [confirmation] = await Promise.all([run.confirm([command]), meanwhile(() => box.sh(typed))]);
    return confirmation;
  }
  return { box, run, pausing, confirmWhile, withChange: contents(box.root) };
}

const [WITH_CHANGE, WITHOUT_CHANGE] = [1, 3];

test("a check runs once, in the user's directory", async () => {
  const { box, run } = await applied();
  const check = 'pwd >> "$HOME/ran"';
  expect(await run.confirm([check])).toMatchObject({ status: "passed", checks: [{ status: "passed" }] });
  expect(await run.confirm([check])).toMatchObject({ status: "passed" });
  expect(read(box.top, "ran")).toBe(`${box.root}\n`);
});

describe.runIf(hasOverlay)("with an overlay", () => {
  test("later checks see what a check wrote, and the user's files have only what they typed", async () => {
    const { box, run, pausing, withChange } = await applied();
    write(box.root, { ".gitignore": "data/", "data/dev.db": "rows" });
    const { command, meanwhile } = pausing(1, "rm -r data; echo built > out; echo more >> added");
    const [{ status, checks }] = await Promise.all([
      run.confirm([command, "cat out && [ ! -e data ]"]),
      meanwhile(() => write(box.root, { typed: "mine" })),
    ]);
    expect([status, checks[1].output]).toEqual(["passed", "built\n"]);
    const own = { ".gitignore": "data/", "data/dev.db": "rows", typed: "mine" };
    expect(contents(box.root)).toEqual({ ...withChange, ...own });
  });
});

describe("with no overlay", () => {
  test("the new files that the checks also made in the copy are removed, and those of the user stay", async () => {
    const { box, run, pausing, withChange } = await applied({ sandbox: "off" });
    const writes = "mkdir -p report; echo 1 > report/cover.out";
    await run.runChecks(writes);
    const { command, meanwhile } = pausing(1, writes);
    await Promise.all([run.confirm([command]), meanwhile(() => write(box.root, { typed: "mine" }))]);
    expect(contents(box.root)).toEqual({ ...withChange, typed: "mine" });
  });

  test("a file that the user or a check has overwritten is named, and its earlier version is saved", async () => {
    const { box, run } = await applied({ sandbox: "off" });
    write(box.root, { draft: "never committed" });
    const { overwritten } = await run.confirm(["echo reset > draft"]);
    expect([overwritten.files, read(overwritten.savedIn, "draft")]).toEqual([["draft"], "never committed"]);
  });
});

test.each(["auto", "off"])(
  "what was built with the change is built again without it, with the sandbox %s",
  async (sandbox) => {
    const { box, run } = await applied({ sandbox });
    write(box.root, { ".gitignore": "built" });
    const { status } = await run.confirm(["cp a.txt built", "! grep team built"]);
    expect(status).toBe("taken_out");
  },
);

test("a merge that no check has seen is taken out again if the checks cannot run there either", async () => {
  const box = sandbox();
  const run = await box.start();
  await run.step({ added: "team" });
  write(box.root, { "check.sh": "halftyped" });
  await run.land("apply", { ifMoved: "land", confirms: true });

  expect(await run.confirm(["sh check.sh"])).toMatchObject({
    status: "withdrawn",
    landing: { status: "postponed", reason: expect.stringContaining("`sh check.sh` cannot run") },
  });
  expect(read(box.root, "added")).toBeUndefined();
});

test.runIf(hasBubblewrap)(
  "a check neither sees the hub's files nor changes the user's repository",
  async () => {
    const { box, run } = await applied();
    write(box.home.root, { "hub.json": "token" });
    const before = box.gitFolder();
    const { checks } = await run.confirm([`cat '${box.home.hubFile}'; git add --all; true`]);
    expect(checks[0].output).toMatch(/No such file.*Read-only/s);
    expect(box.gitFolder()).toEqual(before);
  },
);

test("a failure that passes the second time costs no take-out", async () => {
  const { run } = await applied();
  const flaky = 'grep -q team a.txt && { [ -e "$HOME/once" ] || { touch "$HOME/once"; exit 1; }; }';
  const { status, checks } = await run.confirm([flaky]);
  expect([status, checks[0].comparison.flaky.length]).toEqual(["passed", 1]);
});

test("a change that breaks a check is taken out, with what the user typed kept and shown to the implementer", async () => {
  const { box, run, confirmWhile } = await applied();
  const confirmation = await confirmWhile(
    WITH_CHANGE,
    failsWithChange,
    "sed -i.bak s/line.9/mine/ a.txt; rm a.txt.bak",
  );

  expect(confirmation).toMatchObject({
    status: "taken_out",
    checks: [{ status: "failed", output: "team\n" }],
  });
  expect(contents(box.root)).toEqual({ "a.txt": lines({ 9: "mine" }), secret: "0" });
  expect(statSync(join(box.root, "secret")).mode & 0o777).toBe(0o600);
  expect(await run.confirm([failsWithChange])).toEqual(confirmation);
  expect(read(await run.worktree(), "a.txt")).toBe(lines({ 5: "team", 9: "mine" }));
  expect(run.git("show", `${confirmation.base}:a.txt`)).toBe(lines({ 9: "mine" }).trim());

  await run.step({ "a.txt": lines({ 5: "fixed", 9: "mine" }) });
  await run.runChecks();
  expect(await run.land("apply", { ifMoved: "update", confirms: true })).toMatchObject({ status: "applied" });
  expect((await run.confirm([failsWithChange])).status).toBe("passed");
  expect(contents(box.root)).toEqual({ "a.txt": lines({ 5: "fixed", 9: "mine" }), added: "team" });
});

test("a check that fails alike without the change has it put back, around what the user typed", async () => {
  const { box, confirmWhile, withChange } = await applied();
  const { status } = await confirmWhile(
    WITHOUT_CHANGE,
    alwaysFails,
    "! grep team a.txt && echo mine >> a.txt",
  );
  expect(status).toBe("failed_alike");
  expect(contents(box.root)).toEqual({ ...withChange, "a.txt": `${change["a.txt"]}mine\n` });
});

describe("with results for each test", () => {
  const suite = `import { test } from "node:test"; import { existsSync } from "node:fs";
    test("old", () => { throw new Error("red"); });
    test("new", () => { if (existsSync("added") && existsSync("local")) throw new Error("red"); });`;

  test("an old failure does not hide a new one in the same check", async () => {
    const { box, run } = await applied();
    write(box.root, { "a.test.mjs": suite, local: "" });
    const { status, checks } = await run.confirm(["node --test"]);
    expect([status, checks[0].comparison.newFailures]).toMatchObject([
      "taken_out",
      [{ name: "a.test.mjs > new" }],
    ]);
  });

  test("an old failure does not hide an earlier one in the same test", async () => {
    const { box, run } = await applied();
    write(box.root, {
      "a.test.mjs": `import { test } from "node:test"; import { existsSync } from "node:fs";
test("old", () => {
  if (existsSync("added")) throw new Error("new");
  throw new Error("old");
});`,
    });
    expect((await run.confirm(["node --test"])).status).toBe("taken_out");
  });

  test("a known failure leaves the user's files alone", async () => {
    const { box, run } = await applied();
    write(box.root, { "a.test.mjs": suite });
    const { ino } = statSync(join(box.root, "a.txt"));
    expect((await run.confirm(["node --test"], { known: ["a.test.mjs > old"] })).status).toBe("passed");
    expect(statSync(join(box.root, "a.txt")).ino).toBe(ino);
  });
});

describe("a user who meanwhile", () => {
  test("commits the change keeps that commit, and gets files that pass", async () => {
    const { box, confirmWhile } = await applied();
    expect((await confirmWhile(WITH_CHANGE, failsWithChange, "git add -A; git commit -qm Mine")).status).toBe(
      "taken_out",
    );
    expect([box.git("show", "HEAD:added"), read(box.root, "a.txt")]).toEqual(["team", lines()]);
  });

  test("fixes a failure of their own does not have it blamed on the change", async () => {
    const { box, confirmWhile, withChange } = await applied();
    write(box.root, { typo: "" });
    expect((await confirmWhile(WITHOUT_CHANGE, "[ ! -e typo ]", "rm typo")).status).toBe("passed");
    expect(contents(box.root)).toEqual(withChange);
  });

  test("stashes the change gets no verdict on a tree without it", async () => {
    const { box, run, confirmWhile } = await applied();
    await expect(confirmWhile(WITH_CHANGE, failsWithChange, "git stash -qu")).rejects.toThrow(
      /gone from a.txt.*retry/,
    );
    box.git("stash", "pop");
    expect((await run.confirm([failsWithChange])).status).toBe("taken_out");
  });

  test("discards the change gets it again with a retry", async () => {
    const { box, run, confirmWhile, withChange } = await applied();
    await expect(confirmWhile(WITH_CHANGE, "true", "git checkout -q .")).rejects.toThrow("gone from");
    expect((await run.confirm(["true"])).status).toBe("passed");
    expect(contents(box.root)).toEqual(withChange);
  });

  test("stashes and pops it within one run of a check has that check run again", async () => {
    const { box, run, pausing } = await applied();
    const { command, meanwhile } = pausing(1, '[ $(wc -l < "$HOME/runs") = 1 ] || ! grep team a.txt');
    const [{ status }] = await Promise.all([
      run.confirm([command]),
      meanwhile(() => box.sh("git stash -q; git stash pop -q")),
    ]);
    expect(status).toBe("taken_out");
  });

  test("edits the change's lines keeps them, and is told why it stays in", async () => {
    const { box, confirmWhile, withChange } = await applied();
    await expect(confirmWhile(WITH_CHANGE, failsWithChange, "echo team and me > added")).rejects.toThrow(
      /cannot be taken out.*edited its lines in added.*still in your files/,
    );
    expect(contents(box.root)).toEqual({ ...withChange, added: "team and me\n" });
  });

  test.each([
    ["switches branch", "git switch -qc other", "git switch -q main", "on the branch other"],
    ["writes the same file", "echo mine > added", "rm added", "edited its lines in added"],
  ])("%s while it is out gets it back with a retry", async (_, leave, comeBack, cause) => {
    const { box, run, confirmWhile, withChange } = await applied();
    await expect(confirmWhile(WITHOUT_CHANGE, alwaysFails, leave)).rejects.toThrow(cause);
    expect(read(box.root, "a.txt")).toBe(lines());
    box.sh(comeBack);
    expect((await run.confirm([alwaysFails])).status).toBe("failed_alike");
    expect(contents(box.root)).toEqual(withChange);
  });

  test.each([
    ["in", WITH_CHANGE],
    ["out", WITHOUT_CHANGE],
  ])("cancels while it is %s is left with their own files, and can still take it", async (_, nth) => {
    const { box, run, pausing, withChange } = await applied();
    const { command, paused } = pausing(nth, alwaysFails);
    const halt = new AbortController();
    void paused().then(() => {
      write(box.root, { typed: "mine" });
      halt.abort();
    });
    expect((await run.confirm([command], { signal: halt.signal })).status).toBe("withdrawn");
    expect(contents(box.root)).toEqual({ "a.txt": lines(), secret: "0", typed: "mine" });
    box.sh((await run.remove()).takeCommand);
    expect(contents(box.root)).toEqual({ ...withChange, typed: "mine" });
  });

  test("edits the change's lines and cancels keeps them, and is told", async () => {
    const { box, run, withChange } = await applied();
    write(box.root, { added: "team and me" });
    await expect(run.confirm(["true"], { signal: AbortSignal.abort() })).rejects.toThrow(
      "cannot be taken out",
    );
    expect(contents(box.root)).toEqual({ ...withChange, added: "team and me" });
  });

  test("quits while it is out gets it back", async () => {
    const { box, run, pausing, withChange } = await applied();
    const { command, paused } = pausing(WITHOUT_CHANGE, alwaysFails);
    const halt = new AbortController();
    void paused().then(() => halt.abort(HOST_IS_LEAVING));
    await expect(run.confirm([command], { signal: halt.signal })).rejects.toThrow("quitting");
    expect(contents(box.root)).toEqual(withChange);
  });
});

test("another run waits for a confirmation in another process, but not once that is killed", async () => {
  const { box, run, pausing, withChange } = await applied();
  const other = await box.start({ runId: "run_2" });
  await other.step({ other: "team" });
  const landing = other.land();

  const { command, paused } = pausing(WITHOUT_CHANGE, alwaysFails);
  const host = box.inAnotherHost("confirm", {
    workspace: run.workspace,
    checks: [command],
    timeoutMs,
    known: [],
  });
  await paused();
  expect(contents(box.root)).toEqual({ "a.txt": lines(), secret: "0" });
  await host.kill();

  expect((await landing).status).toBe("applied");
  await expect(run.confirm([command], { signal: AbortSignal.abort(HOST_IS_LEAVING) })).rejects.toThrow(
    "quitting",
  );
  expect(contents(box.root)).toEqual({ ...withChange, other: "team" });
});
