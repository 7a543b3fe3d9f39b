import { chmodSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { call, gate, shell, useRig } from "../rig/index.ts";
import { accept, commandResult, done, openRun, requestsOf, startTeam } from "../rig/team.ts";

const check = "sh check.sh";
const rig = useRig({ pluginOptions: { checks: [check] } });

/** Each name that a file uses must be defined exactly once. */
const files = {
  "check.sh": `awk '$1 == "def" { defs[$2]++ } $1 == "use" { uses[$2] }
    END { for (name in uses) if (!defs[name]) { print "Error: undefined " name; red = 1 }
          for (name in defs) if (defs[name] > 1) { print "Error: duplicate " name; red = 1 }
          exit red }' *.txt\n`,
  ".gitignore": "local.txt\n",
  "library.txt": "def old\n",
};
const rename = "echo 'def new' > library.txt";
const keepOldName = "echo 'def old' >> library.txt";

/** A team whose implementer runs the command that `work` picks for its prompt, and whose reviewer passes everything. */
function script(work: (prompt: string) => string) {
  const review = gate(accept);
  rig.script({
    planner: done({ note: "Edit the files." }),
    implementer: ({ step, text }) =>
      step === 0 && !text.includes("new files") ? shell(work(text)) : "[TEAM_DONE] Edited them.",
    reviewer: review,
  });
  return review;
}

/** Starts a run, lets the user act while it is under review, and waits for its end. */
async function runWhile(project, act: () => void, work: (prompt: string) => string = () => rename) {
  const review = script(work);
  const run = await startTeam(rig, project, { task: "rename old in library.txt" });
  await review.reached();
  act();
  review.open();
  return { run, status: await run.ended() };
}

async function typeLand(manager, text = "") {
  await manager.command("team-land", text);
  const result = await commandResult(manager);
  expect(result).toMatch(/^Started run-/);
  return openRun(rig, manager, /run-\w+/.exec(result)[0]).ended();
}

describe("a change is checked where it lands", () => {
  it("goes back to the implementer when the user has added a caller of the name that it removes", async () => {
    const project = await rig.project({ files });

    const { run, status } = await runWhile(
      project,
      () => project.write("caller.txt", "use old\n"),
      (prompt) => (prompt.includes("undefined old") ? keepOldName : rename),
    );

    expect(await commandResult(run.manager)).toContain("the checks also run in your own directory");
    expect(status).toMatchObject({ outcome: "applied", round: 1, detail: { changes: { fileCount: 1 } } });
    expect([project.read("library.txt"), project.read("caller.txt")]).toEqual([
      "def new\ndef old\n",
      "use old\n",
    ]);
    expect(status.detail.report).toContain("Confirmed in your directory");
  });

  it("costs no round and no second review when the user's edit breaks the check by itself", async () => {
    const project = await rig.project({ files });

    const { status } = await runWhile(project, () => project.write("draft.txt", "use unwritten\n"));

    expect(status).toMatchObject({ outcome: "applied", round: 0 });
    expect([project.read("library.txt"), requestsOf(rig, "reviewer").length]).toEqual(["def new\n", 1]);
  });

  it("is taken out when it breaks a file that only the user's directory has", async () => {
    const project = await rig.project({ files: { ...files, "local.txt": "use old\n" } });
    const seen = [];

    const { status } = await runWhile(
      project,
      () => {},
      (prompt) => {
        seen.push(project.read("library.txt"));
        return prompt.includes("undefined old") ? keepOldName : rename;
      },
    );

    expect(seen).toEqual(["def old\n", "def old\n"]);
    expect(status).toMatchObject({ outcome: "applied", round: 1 });
    expect(project.read("library.txt")).toBe("def new\ndef old\n");
  });

  it("lands after another run that defines the same name, whose implementer settles that", async () => {
    const project = await rig.project({ files });
    const review = script((prompt) => {
      const file = /> write (\w+\.txt)/.exec(prompt)?.[1];
      return prompt.includes("duplicate shared")
        ? "echo 'use shared' > $(git log -1 --format= --name-only)"
        : `echo 'def shared' > ${file}`;
    });
    const runs = [
      await startTeam(rig, project, { task: "write one.txt" }),
      await startTeam(rig, project, { task: "write two.txt" }),
    ];
    for (const run of runs) await run.until(({ state }) => state.done === "reviewing");
    review.open();
    const ended = await Promise.all(runs.map((run) => run.ended()));

    expect(ended.map(({ outcome, round }) => `${outcome} ${round}`).sort()).toEqual([
      "applied 0",
      "applied 1",
    ]);
    expect([project.read("one.txt"), project.read("two.txt")].sort()).toEqual([
      "def shared\n",
      "use shared\n",
    ]);
  });
});

describe("a change that was not applied", () => {
  it("waits on its branch during a rebase, and lands without a model once that is aborted", async () => {
    const project = await rig.project({ files: { ...files, clash: "start\n" } });
    for (const where of [["-c", "other"], ["main"]]) {
      project.git("switch", "--quiet", ...where);
      project.write("clash", `${where}\n`);
      project.git("commit", "--quiet", "--all", "--message=Clash");
    }

    const { run, status } = await runWhile(project, () =>
      expect(() => project.git("rebase", "other")).toThrow(),
    );
    expect(await run.notice("Not applied")).toContain("in the middle of a rebase");
    project.git("rebase", "--abort");
    expect([project.read("library.txt"), project.git("show", `${status.detail.branch}:library.txt`)]).toEqual(
      ["def old\n", "def new"],
    );

    const requests = requestsOf(rig, "implementer").length + requestsOf(rig, "reviewer").length;
    expect(await typeLand(run.manager)).toMatchObject({ outcome: "applied", workers: [] });
    expect(await run.ended()).toMatchObject({ outcome: "applied" });
    expect([project.read("library.txt"), project.git("branch", "--list", "team/*")]).toEqual([
      "def new\n",
      "",
    ]);
    expect(requestsOf(rig, "implementer").length + requestsOf(rig, "reviewer").length).toBe(requests);
  });

  it("collides with the user's edit, and `team-relay land` has that resolved, reviewed and applied, once", async () => {
    const project = await rig.project({ files });
    const { run, status } = await runWhile(
      project,
      () => project.write("library.txt", "def mine\n"),
      (prompt) =>
        prompt.includes("conflict") ? "grep ^def library.txt > both; mv both library.txt" : rename,
    );
    expect([status.outcome, project.read("library.txt")]).toEqual(["not_applied", "def mine\n"]);

    const landed = await rig.cli(["land"], { cwd: project.dir });

    expect(landed, landed.stderr).toMatchObject({
      code: 0,
      stdout: expect.stringContaining("Confirmed in your"),
    });
    expect([project.read("library.txt"), requestsOf(rig, "reviewer").length]).toEqual([
      "def mine\ndef new\n",
      2,
    ]);
    expect(await run.status()).toMatchObject({ outcome: "applied", detail: { windingDown: false } });
    expect(await rig.cli(["land", run.runId])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("taken over"),
    });
  });

  it("makes no branch while it passes only with uncommitted work, and makes one once that is committed", async () => {
    const project = await rig.project({ files, settings: { land: "branch" } });
    project.write("draft.txt", "def draft\n");

    const { run } = await runWhile(
      project,
      () => {},
      () => "echo 'use draft' >> library.txt",
    );
    expect(await run.notice("Not applied")).toMatch(
      /only with your uncommitted work \(draft.txt\).*undefined draft/s,
    );
    expect((await rig.cli(["land", run.runId])).code).toBe(5);
    expect(project.git("branch", "--list", "team/*")).toBe("");

    project.git("add", "draft.txt");
    project.git("commit", "--quiet", "--message=Draft");
    const { outcome, detail } = await typeLand(run.manager, run.runId);

    expect([outcome, project.git("diff", "--name-only", "main", detail.landing.branch)]).toEqual([
      "on_branch",
      "library.txt",
    ]);
    expect(project.git("status", "--short")).toBe("");
  });
});

it("commits through a hook that refuses the first message, is undone if the user lets the model, and lands again", async () => {
  const project = await rig.project({ files });
  project.git("config", "user.name", "Ada");
  project.git("config", "user.email", "ada@example.com");
  project.write(
    ".git/hooks/commit-msg",
    '#!/bin/sh\ngrep -q "^fix: " "$1" || { echo Begin with fix:; exit 1; }\n',
  );
  chmodSync(join(project.dir, ".git/hooks/commit-msg"), 0o755);
  rig.script({
    planner: [done({ note: "Edit the files." })],
    implementer: [shell(rename), done({ commit: "Rename" }), done({ commit: "fix: rename old" })],
    reviewer: [accept, accept],
    other: ({ text, step }) =>
      text === "Undo it." && step === 0 ? call("relay_team_intervene", { action: "undo" }) : "OK",
  });
  const run = await startTeam(rig, project, { task: "--land commit rename old" });
  expect(await run.ended()).toMatchObject({ outcome: "committed", round: 1 });
  expect(requestsOf(rig, "implementer")[2].text).toContain("Begin with fix:");
  expect(project.git("log", "-1", "--format=%s")).toBe("fix: rename old");

  await run.manager.promptAsync("Undo it.");
  const asked = await rig.waitForApproval(0);
  expect(JSON.stringify(asked.properties)).toContain(`undo ${run.runId}`);
  await rig.answerApproval(asked, true);
  await run.notice(`The change of ${run.runId} is out of your files`);
  await run.manager.idle();
  expect([(await run.status()).outcome, project.git("status", "--short")]).toEqual([
    "undone",
    " M library.txt",
  ]);

  expect((await typeLand(run.manager)).detail.report).toContain("Your last commit has it already");
  expect(project.git("status", "--short")).toBe("");
});
