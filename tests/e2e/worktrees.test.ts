import { execSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { findHome } from "../../src/contract/home.ts";
import { runPaths } from "../../src/host/workspace/record.ts";
import { hasBubblewrap } from "../rig/containment.ts";
import { call, fixSum, gate, sampleFiles, shell, useRig } from "../rig/index.ts";
import {
  accept,
  callHub,
  commandResult,
  done,
  handIn,
  obedient,
  plan,
  requestsOf,
  startTeam,
} from "../rig/team.ts";

const rig = useRig({ pluginOptions: { checks: ["node check.js"] } });

const green = { ...sampleFiles, "sum.js": "export const sum = (a, b) => a + b;\n" };
const step = (id, rest = {}) => ({ id, title: `Step ${id}`, instructions: `Do <${id}>.`, ...rest });
const stepOf = ({ text }) => /Your step:.*?Do <(.*?)>/s.exec(text)?.[1];
const showsNewFiles = ({ text }) => text.includes("These new files will ship");
const homeOf = (run) => runPaths(findHome(rig.env), run.runId);

describe("a plan with several steps", () => {
  it("shaped as a diamond runs its middle at once, and each step sees the code and notes before it", async () => {
    const project = await rig.project({ files: green });
    const steps = [
      step("a"),
      step("b", { dependsOn: ["a"] }),
      step("c", { dependsOn: ["a"] }),
      step("d", { dependsOn: ["b", "c"] }),
    ];
    const middle = { b: gate(), c: gate() };
    rig.script({
      planner: [done({ note: "A diamond.", steps })],
      async implementer(request) {
        const id = stepOf(request);
        if (showsNewFiles(request)) return "[TEAM_DONE] They are meant.";
        if (request.step > 0) return `[TEAM_DONE] Wrote ${id}.`;
        await middle[id]?.(request);
        return shell(`seen=$(echo *.txt); echo "$seen" > ${id}.txt`);
      },
      reviewer: [accept],
    });

    const run = await startTeam(rig, project);
    await Promise.all([middle.b.reached(), middle.c.reached()]);
    middle.b.open();
    middle.c.open();
    const status = await run.ended();

    expect(["b", "c", "d"].map((id) => project.read(`${id}.txt`).trim())).toEqual([
      "a.txt",
      "a.txt",
      "a.txt b.txt c.txt",
    ]);
    expect(requestsOf(rig, "implementer").find((request) => stepOf(request) === "d").text).toMatch(
      /Implementer: Wrote b\..*Implementer: Wrote c\./s,
    );
    expect(status.workers.map(({ alias }) => alias)).toEqual([
      "planner",
      "implementer",
      "reviewer",
      "implementer-2",
    ]);
    expect([existsSync(homeOf(run).worktrees), project.git("branch", "--format=%(refname:short)")]).toEqual([
      false,
      "main",
    ]);
  });

  it("that edit the same line ends in one tree that passes its checks", async () => {
    const checks = [
      "grep -q 'red' colours.txt && grep -q 'blue' colours.txt && ! grep -q '<<<<' colours.txt",
    ];
    const project = await rig.project({ files: { "colours.txt": "none\n" }, settings: { checks } });
    const bothStarted = gate();
    let started = 0;
    rig.script({
      planner: [done({ note: "Two colours.", steps: [step("red"), step("blue")], fixes: checks })],
      implementer: async (request) => {
        if (request.step > 0) return handIn;
        if (request.text.includes("conflict markers"))
          return shell("grep -c '^<<<<<<<' colours.txt && echo red blue > colours.txt");
        if (++started === 2) bothStarted.open();
        await bothStarted(request);
        return shell(`echo ${stepOf(request)} > colours.txt`);
      },
      reviewer: [accept],
    });

    expect(await (await startTeam(rig, project)).ended()).toMatchObject({ status: "completed", round: 0 });
    expect(project.read("colours.txt")).toBe("red blue\n");
  });

  it("gets its exact error back, lets a blocked step hold up only its dependants, and keeps ids and titles as text", async () => {
    const project = await rig.project({ files: green });
    const hostile = "--force $(touch pwned) ../../x";
    const steps = [
      step("stuck"),
      step("after", { dependsOn: ["stuck"] }),
      step("free", { id: hostile, title: `${hostile}; touch pwned` }),
    ];
    rig.script({
      planner: [
        done({ note: "x", steps: [step("a", { dependsOn: ["a"] })] }),
        done({ note: "Three.", steps }),
      ],
      implementer: (request) => {
        if (request.step > 0 || showsNewFiles(request)) return handIn;
        return stepOf(request) === "stuck"
          ? "[TEAM_BLOCKER] How?"
          : shell(`echo x > ${stepOf(request) ?? "answered"}.txt`);
      },
      reviewer: [accept],
    });
    const run = await startTeam(rig, project);

    const blocked = await run.until(({ status }) => status === "blocked");
    expect(blocked.steps.map(({ state }) => state)).toEqual(["working", "waiting", "merged"]);
    expect(project.git("--git-dir", homeOf(run).repository, "log", "-1", "--format=%s")).toContain(hostile);
    await run.intervene("unblock", { note: "Like so." });
    await run.ended();

    expect(requestsOf(rig, "planner")[1].text).toMatch(/"a".*itself/);
    expect(project.git("status", "--short")).toBe("?? after.txt\n?? answered.txt\n?? free.txt");
  });
});

describe("the user's own work", () => {
  it.each(["completed", "canceled", "blocked"])(
    "staged, unstaged, untracked and made meanwhile survives a run that ends %s",
    async (ending) => {
      const project = await rig.project({ files: { ...sampleFiles, "a.txt": "1\n" } });
      project.write("a.txt", "staged\n");
      project.git("add", "a.txt");
      project.write("a.txt", "unstaged\n");
      project.write("new.txt", "untracked\n");
      const index = () => readFileSync(join(project.dir, ".git", "index"));
      const before = index();
      const reviewing = gate(ending === "blocked" ? "[TEAM_BLOCKER] I give up." : accept);
      rig.script({
        planner: [plan],
        implementer: [shell("cat a.txt new.txt"), fixSum, handIn],
        reviewer: [reviewing],
      });
      const run = await startTeam(rig, project);
      await reviewing.reached();

      project.write("new.txt", "edited meanwhile\n");
      if (ending === "canceled") await run.intervene("cancel");
      reviewing.open();
      await run.until(({ status, detail }) => status === ending && !detail.windingDown);

      expect(requestsOf(rig, "implementer")[1].toolResults).toEqual(["unstaged\nuntracked\n"]);
      expect(index()).toEqual(before);
      expect([project.read("a.txt"), project.read("new.txt")]).toEqual(["unstaged\n", "edited meanwhile\n"]);
      expect(project.read("sum.js").includes("a + b")).toBe(ending === "completed");
      expect([project.git("stash", "list"), project.git("log", "--format=%s")]).toEqual(["", "Start"]);
    },
  );

  it("is left untouched by a change that collides with it, whose branch only force deletes", async () => {
    const project = await rig.project();
    const reviewing = gate(accept);
    rig.script({ ...obedient, reviewer: [reviewing] });
    const run = await startTeam(rig, project);
    await reviewing.reached();

    project.write("sum.js", "export const sum = (a, b) => b + a;\n");
    reviewing.open();
    const { branch } = (await run.ended()).detail;

    expect(await run.report()).toMatch(
      new RegExp(`Not applied.*collides with your own edits to sum.js.*${branch}.*git `, "s"),
    );
    expect(project.read("sum.js")).toContain("b + a");
    expect((await callHub(rig, "team_cleanup", { runId: run.runId })).note).toContain(branch);
    expect([existsSync(homeOf(run).worktrees), project.git("show", `${branch}:sum.js`)]).toEqual([
      false,
      expect.stringContaining("a + b"),
    ]);
    await callHub(rig, "team_cleanup", { runId: run.runId, force: true });
    expect(project.git("branch", "--format=%(refname:short)")).toBe("main");
  });

  it("is not published by a run, and only the user can drop what a canceled one has done", async () => {
    const project = await rig.project({ git: false });
    project.git("init", "--quiet");
    project.write(".env", "KEY=secret\n");
    const reviewing = gate(accept);
    const dropIt = call("relay_team_cleanup", { force: true });
    rig.script({
      ...obedient,
      planner: [shell("pwd; cat sum.js"), plan],
      reviewer: [reviewing],
      other: ({ step }) => (step === 0 ? dropIt : "OK"),
    });
    const run = await startTeam(rig, project);
    await reviewing.reached();
    await run.intervene("cancel");
    const [, command] = /merged so far: (.*)/.exec(await run.report());
    const [directory, seen] = requestsOf(rig, "planner")[1].toolResults[0].split("\n");
    expect([directory.startsWith(homeOf(run).worktrees), seen]).toEqual([
      true,
      expect.stringContaining("a - b"),
    ]);
    expect(project.git("for-each-ref") + project.git("count-objects")).toBe("0 objects, 0 kilobytes");

    const answer = async (index, agrees) => {
      await run.manager.promptAsync("Clean up.");
      await rig.answerApproval(await rig.waitForApproval(index), agrees);
      await run.manager.idle();
    };
    await answer(0, false);
    execSync(command, { env: rig.env, stdio: "pipe" });
    expect(project.read("sum.js")).toContain("a + b");
    await answer(1, true);
    expect([homeOf(run).repository, homeOf(run).worktrees].filter(existsSync)).toEqual([]);
  });

  it("is not edited in place because a file that came with the repository says so", async () => {
    const project = await rig.project({ settings: { isolation: "none" } });
    project.git("add", "--force", ".opencode/team-relay.json");
    project.git("commit", "--quiet", "--message=Settings");
    const reviewing = gate(accept);
    rig.script({ ...obedient, reviewer: [reviewing] });
    const manager = await project.session();
    await manager.command("team", "fix the failing test");
    const [runId] = /run-\w+/.exec(await commandResult(manager));
    expect((await callHub(rig, "team_status", { runId })).state).toEqual({ blocker: "commands" });

    await callHub(rig, "team_intervene", { runId, action: "waive" });
    await reviewing.reached();
    expect(project.read("sum.js")).toContain("a - b");
  });

  it("gets nothing that setup, the checks or the reviewer wrote, from two runs that share the repository", async () => {
    const settings = {
      setup: ["echo x > installed.txt"],
      carry: [".env"],
      checks: ["cat .env installed.txt > checked.txt"],
      land: "branch",
    };
    const project = await rig.project({ files: { ".gitignore": ".env\n", ".env": "KEY=1\n" }, settings });
    rig.script({
      planner: () => done({ note: "Write it." }),
      implementer: ({ step, text }) =>
        step === 0 && !showsNewFiles({ text })
          ? shell(`echo x > ${/> make (\w+)/.exec(text)[1]}.txt`)
          : handIn,
      reviewer: ({ step }) => (step === 0 ? shell("echo x > scratch.txt") : accept),
    });

    const runs = [
      await startTeam(rig, project, { task: "make one" }),
      await startTeam(rig, project, { task: "make two" }),
    ];
    const ended = await Promise.all(runs.map((run) => run.ended()));

    expect(ended.map(({ detail }) => project.git("diff", "--name-only", "main", detail.branch))).toEqual([
      "one.txt",
      "two.txt",
    ]);
    expect(project.git("status", "--short")).toBe("");
  });
});

describe("a repository that is already red", () => {
  const unrelated = { task: "write some notes" };
  const silent = done({ note: "Write notes.txt." });
  const notes = { implementer: [shell("echo x > notes.txt"), handIn], reviewer: [accept] };

  it("has the planner asked once, which may declare the check and keep its plan", async () => {
    rig.script({
      ...obedient,
      planner: [done({ note: "Flip the operator." }), done({ note: "Yes.", fixes: ["node check.js"] })],
    });

    expect(await (await startTeam(rig, await rig.project())).ended()).toMatchObject({ status: "completed" });
    expect(requestsOf(rig, "planner")[1].text).toContain("> sum(2, 3) should be 5");
    expect(requestsOf(rig, "implementer")[0].text).toContain("Flip the operator.");
  });

  it("otherwise goes on alone, and the report names the old failure", async () => {
    rig.script({ planner: [silent, silent], ...notes });

    const { outcome, round, detail } = await (await startTeam(rig, await rig.project(), unrelated)).ended();

    expect([outcome, round]).toEqual(["applied", 0]);
    expect(detail.report).toMatch(/Failing before the change too: .*sum\(2, 3\) should be 5/);
  });

  it.runIf(hasBubblewrap)("only in the worktree is told apart, with the settings that fix it", async () => {
    const project = await rig.project({
      files: { ".gitignore": "data.db\n", "data.db": "" },
      settings: { checks: ["cat data.db"] },
    });
    rig.script({ planner: [silent, silent] });

    expect(await (await startTeam(rig, project, unrelated)).notice("passes in your tree")).toMatch(
      /`setup`.*`carry`.*`retry`/,
    );
  });

  it("in its setup blocks with the output", async () => {
    rig.script({ planner: [plan] });
    const run = await startTeam(
      rig,
      await rig.project({ settings: { setup: ["echo no registry; exit 7"] } }),
    );

    expect((await run.needs("setup_failed")).reason).toContain("exited with 7:\n> no registry");
  });
});

describe("OpenCode opened", () => {
  it("outside git gets an isolated run, and a change to a file whose name is not UTF-8", async () => {
    const project = await rig.project({ git: false });
    const name = `"$(printf 'caf\\351')"`;
    const sh = (command) => execSync(command, { cwd: project.dir, encoding: "utf8" });
    sh(`echo mine > ${name}`);
    const reviewing = gate(accept);
    rig.script({
      ...obedient,
      implementer: [fixSum, shell(`echo team >> ${name}`), handIn],
      reviewer: [reviewing],
    });
    const run = await startTeam(rig, project);
    await reviewing.reached();
    expect(project.read("sum.js")).toContain("a - b");
    reviewing.open();

    expect(await run.ended()).toMatchObject({ status: "completed" });
    expect([project.read("sum.js"), sh(`cat ${name}`)]).toEqual([
      expect.stringContaining("a + b"),
      "mine\nteam\n",
    ]);
    expect([project.exists(".git"), existsSync(homeOf(run).worktrees), rig.permissions]).toEqual([
      false,
      false,
      [],
    ]);
  });
});
