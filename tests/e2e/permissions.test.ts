import { describe, expect, it } from "vitest";
import { isAlive } from "../../src/client/processes.ts";
import { calls, edit, eventually, fixSum, gate, hang, shell, useRig, write } from "../rig/index.ts";
import {
  accept,
  commandResult,
  commandTurns,
  handIn,
  obedient,
  plan,
  requestsOf,
  startTeam,
} from "../rig/team.ts";

const rig = useRig();

const quick = { checks: ["node check.js"] };
const denied = expect.stringContaining(rig.driver.words.denied);

describe("a worker", () => {
  it("is denied what the user denied to build, and git commands that discard or move anything", async () => {
    const config = { agent: { build: { permission: { bash: { "touch *": "deny" } } } } };
    const project = await rig.project({ config, settings: { ...quick, isolation: "none" } });
    project.write("draft.txt", "Not committed.");
    const forbidden = [
      "echo hi && touch made.txt",
      "git reset --hard",
      "git stash",
      "git clean -fd",
      "git -C . stash -u",
      "env GIT_PAGER=cat git checkout -- .",
      "sh -c 'git commit -am x'",
      "team-relay intervene run waive",
    ];
    rig.script({
      ...obedient,
      implementer: [calls(...forbidden.map(shell), shell("git log --format=%s")), fixSum, handIn],
    });

    await (await startTeam(rig, project)).ended();

    expect(requestsOf(rig, "implementer")[1].toolResults).toEqual([
      ...forbidden.map(() => denied),
      "Start\n",
    ]);
    expect(project.git("status", "--short")).toBe(" M sum.js\n?? draft.txt");
  });

  it("is denied what the user denied to its role's agent", async () => {
    const config = { agent: { "team-reviewer": { permission: { bash: "deny" } } } };
    rig.script(obedient);

    await (await startTeam(rig, await rig.project({ config, settings: quick }))).ended();

    expect(requestsOf(rig, "reviewer")[0].tools).not.toContain(rig.driver.words.shell);
    expect(requestsOf(rig, "planner")[0].tools).toContain(rig.driver.words.shell);
  });

  it("sees only its role's tools", async () => {
    rig.script(obedient);

    await (await startTeam(rig, await rig.project({ settings: quick }))).ended();

    const toolsOf = (role) => requestsOf(rig, role)[0].tools;
    for (const role of ["planner", "implementer", "reviewer"]) {
      expect(
        toolsOf(role).filter((tool) => tool.startsWith("relay_") || tool === rig.driver.words.subagent),
      ).toEqual(["relay_room_send"]);
      expect(toolsOf(role).includes("edit") || toolsOf(role).includes("write")).toBe(role === "implementer");
    }
  });

  it("cannot reach the main checkout by an absolute path, even where the user allows every outside folder", async () => {
    const project = await rig.project({
      settings: quick,
      config: { permission: { external_directory: "allow" } },
    });
    const target = `${project.dir}/sum.js`;
    const attempts = [
      write(target, "broken"),
      write(`${project.dir}/new/file.js`, "broken"),
      edit(target, "a - b", "broken"),
      shell(`rm ${target}`),
      shell(`echo broken > ${target}`),
      shell(`echo broken >${target}`),
      shell(`sed -i s/-/+/ "${target}"`),
      shell("echo broken > sum.js", { workdir: project.dir }),
    ];
    const afterwards = gate(fixSum);
    rig.script({
      ...obedient,
      implementer: [calls(...attempts, shell(`echo src${target}`)), afterwards, handIn],
    });

    await startTeam(rig, project);

    expect((await afterwards.reached()).toolResults).toEqual([
      ...attempts.map(() => denied),
      `src${target}\n`,
    ]);
    expect(project.git("status", "--short")).toBe("");
  });
});

describe("a check", () => {
  it("that the bash rules do not allow blocks the run before any model is asked, until a person approves it", async () => {
    const project = await rig.project({ config: { permission: { bash: { "npm *": "ask" } } } });
    rig.script(obedient);

    const run = await startTeam(rig, project);
    expect(await run.notice("bash permission rules do not allow the run to execute `npm test`")).toContain(
      "`approve`",
    );
    expect(requestsOf(rig, "planner")).toEqual([]);
    await run.intervene("approve");

    expect(await run.ended()).toMatchObject({
      status: "completed",
      checks: [{ command: "npm test", status: "passed" }],
    });
  });

  it("that outlasts checkTimeout is ended, and goes back to the implementer", async () => {
    const slowUnlessFixed = "node check.js || sleep 600";
    const project = await rig.project({ settings: { checks: [slowUnlessFixed], checkTimeout: "3s" } });
    rig.script({
      planner: [plan],
      implementer: [shell("echo x > x.txt"), handIn, fixSum, handIn],
      reviewer: [accept],
    });

    expect(await (await startTeam(rig, project)).ended()).toMatchObject({ status: "completed", round: 1 });
    expect(requestsOf(rig, "implementer")[2].text).toMatch(/timed out:\n> sum\(2, 3\) should be 5/);
  });
});

describe("/team-stop", () => {
  it("ends every worker and every process of a check, and no model is asked afterwards", async () => {
    const checks = ["sleep 600 & echo $! > pid.txt; wait"];
    const project = await rig.project({ settings: { checks, isolation: "none" } });
    const planning = gate(hang("Thinking"));
    rig.script({ planner: [planning] });
    const run = await startTeam(rig, project);
    await planning.reached();
    planning.open();
    const pid = await eventually(() => project.exists("pid.txt") && Number(project.read("pid.txt")));

    await run.manager.command("team-stop");

    expect(await commandResult(run.manager)).toContain(`Stopped ${run.runId}`);
    expect(await run.ended()).toMatchObject({ status: "canceled" });
    await eventually(() => !isAlive(pid));
    for (const worker of await run.manager.children())
      expect(await worker.status()).toEqual({ type: "idle" });
    expect(await run.report()).toContain("Stopped by the person.");
    expect(rig.requests.map(({ role }) => role).sort()).toEqual([...commandTurns(rig, 2), "planner"]);
  });
});
