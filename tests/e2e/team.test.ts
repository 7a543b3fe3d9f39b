import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import {
  call,
  edit,
  eventually,
  fixSum,
  gate,
  patch,
  read,
  sampleFiles,
  useRig,
  write,
} from "../rig/index.ts";
import {
  accept,
  askForChanges,
  callHub,
  commandResult,
  done,
  handIn,
  obedient,
  openRun,
  plan,
  requestsOf,
  startTeam,
} from "../rig/team.ts";

const rig = useRig({ pluginOptions: { checks: ["node check.js"] } });

const readSum = read("sum.js");

describe("/team", () => {
  it("sends failed checks and findings back with their output", async () => {
    const project = await rig.project();
    const wrong = edit("sum.js", "a - b", "a * b");
    const right = edit("sum.js", "a * b", "a + b");
    const document = write("NOTES.md", "Adds.\n");
    rig.script({
      planner: [plan],
      implementer: [wrong, handIn, right, handIn, document, "[TEAM_DONE] Added NOTES.md."],
      reviewer: [askForChanges("Say what sum does."), accept],
    });

    const run = await startTeam(rig, project);

    expect(await run.ended()).toMatchObject({ status: "completed", round: 2 });
    expect(requestsOf(rig, "implementer")[2].text).toContain("> sum(2, 3) should be 5 but is 6");
    expect(requestsOf(rig, "implementer")[4].text).toContain("> - Say what sum does.");
    expect(project.git("status", "--short")).toBe(" M sum.js\n?? NOTES.md");
  });

  it("takes a signal from relay_room_send only once the turn has settled", async () => {
    const project = await rig.project();
    const stillWorking = gate(fixSum);
    rig.script({
      ...obedient,
      implementer: [call("relay_room_send", { message: handIn }), stillWorking, "That is all."],
    });

    const run = await startTeam(rig, project);
    await stillWorking.reached();
    expect((await run.status()).state).toEqual({ progress: "implementing" });
    stillWorking.open();

    expect(await run.ended()).toMatchObject({ status: "completed", round: 0 });
  });

  it("gives each role its own model, variant and instructions, and the rest the manager's", async () => {
    const roles = { reviewer: { model: "scripted/third", variant: "low", instructions: "Be terse." } };
    const project = await rig.project({ settings: { roles } });
    rig.script(obedient);

    await (await startTeam(rig, project, { model: "scripted/spare", variant: "high" })).ended();

    const [planner] = requestsOf(rig, "planner");
    const [reviewer] = requestsOf(rig, "reviewer");
    expect([planner.model, JSON.parse(planner.raw).reasoning_effort]).toEqual(["spare", "high"]);
    expect([reviewer.model, JSON.parse(reviewer.raw).reasoning_effort]).toEqual(["third", "low"]);
    expect(reviewer.text).toContain("Be terse.");
  });

  it("gives the planner the attachments and the end of the conversation", async () => {
    const project = await rig.project({ files: { ...sampleFiles, "spec.md": "Sums are commutative." } });
    const manager = await project.session();
    rig.script({ ...obedient, other: () => "Then flip the operator." });
    for (const text of [`Long ago. ${"x".repeat(7000)}`, "y".repeat(7000), "The sum subtracts."])
      await manager.prompt(text);

    await (
      await startTeam(rig, project, { manager, task: "do what we discussed in @spec.md, for $& and $1" })
    ).ended();

    const { raw } = requestsOf(rig, "planner")[0];
    expect(raw).toContain("> do what we discussed in @spec.md, for $& and $1");
    expect(raw).toMatch(/> User: The sum subtracts\..*> Assistant: Then flip the operator\./);
    expect(raw).toContain("Sums are commutative.");
    expect(raw).not.toContain("Long ago.");
  });

  it("hands the reviewer a long diff as a file that it may read", async () => {
    const project = await rig.project();
    const long = write("table.txt", "a row of the table\n".repeat(2000));
    const readPatch = ({ text }) => read(/Read it in (.*\.patch)/.exec(text)[1], { limit: 20 });
    rig.script({
      planner: [plan],
      implementer: [fixSum, long, handIn, handIn],
      reviewer: [readPatch, accept],
    });

    await (await startTeam(rig, project)).ended();

    const [briefed, afterReading] = requestsOf(rig, "reviewer");
    expect(briefed.text).not.toContain("a row of the table");
    expect(afterReading.toolResults[0]).toContain("+export const sum");
  });

  it("says in the report that nothing was checked, and works outside git in a path with spaces", async () => {
    const project = await rig.project({ git: false, name: "my project", settings: { checks: [] } });
    rig.script(obedient);

    const run = await startTeam(rig, project);

    expect(await run.report()).toMatch(/was accepted.*modified sum\.js.*nothing was checked/s);
    expect(project.exists(".git")).toBe(false);
  });

  it("lands the change in the subfolder of a linked worktree with a detached HEAD in which OpenCode was opened", async () => {
    const nested = Object.fromEntries(
      Object.entries(sampleFiles).map(([path, content]) => [`packages/和 sum/${path}`, content]),
    );
    const project = await rig.project({ files: nested });
    project.git("worktree", "add", "--detach", "../linked");
    const directory = join(project.dir, "..", "linked", "packages", "和 sum");
    rig.script(obedient);

    const run = await startTeam(rig, project, { manager: await project.session({ directory }) });

    expect(await run.ended()).toMatchObject({ status: "completed" });
    expect(readFileSync(join(directory, "sum.js"), "utf8")).toContain("a + b");
    expect(project.git("status", "--short")).toBe("");
    expect(rig.permissions).toEqual([]);
    expect(existsSync(join(directory, ".opencode"))).toBe(false);
  });

  it("wakes a manager that started the run itself with the report, and keeps its status short", async () => {
    const project = await rig.project();
    const manager = await project.session();
    const reviewing = gate(accept);
    const start = call("relay_team_start", { task: "fix the failing test" });
    rig.script({
      ...obedient,
      reviewer: [reviewing],
      other: [start, "Started.", call("relay_team_status", {}), "Going.", "It is done."],
    });

    await manager.prompt("Have a team fix the test.");
    await reviewing.reached();
    await manager.prompt("How is it going?");
    reviewing.open();
    const [, started, , shown, woken] = await eventually(
      () => requestsOf(rig, "other")[4] && requestsOf(rig, "other"),
    );

    const { runId } = JSON.parse(started.toolResults[0]);
    expect(JSON.parse(started.toolResults[0])).toMatchObject({
      roomCode: expect.stringMatching(/^\d{6}$/),
      managerSessionID: manager.id,
    });
    expect(JSON.parse(shown.toolResults[0])).toMatchObject({
      runId,
      status: "in_progress",
      state: { done: "reviewing" },
    });
    expect(shown.toolResults[0].length).toBeLessThan(2048);
    expect(woken.text).toContain(`Team run ${runId} was accepted`);
    await openRun(rig, manager, runId).ended();
  });

  it("tells manager and worker their part again after a compaction, and other sessions nothing", async () => {
    const project = await rig.project();
    const overflowing = { ...readSum, usage: { input: 199_000, output: 10 } };
    const afterCompaction = gate(fixSum);
    rig.script({ ...obedient, implementer: [overflowing, afterCompaction, handIn] });
    const run = await startTeam(rig, project);
    const worker = await afterCompaction.reached();

    const bystander = await project.session();
    for (const session of [run.manager, bystander]) {
      await session.prompt("Hello.");
      await session.compact();
      await session.prompt("Where were we?");
    }
    const [manager, other] = rig.requests.filter(({ text }) => text.includes("Where were we?"));
    afterCompaction.open();

    expect(worker.raw).toContain(`You are implementer, the implementer in the team run ${run.runId}`);
    expect(worker.raw).toContain("Make sum add.");
    expect(manager.raw).toContain(`You are the manager of the team run ${run.runId}`);
    expect(other.raw).not.toContain("[Team Relay]");
    expect(await run.ended()).toMatchObject({ status: "completed" });
  });

  it.each([
    ["an empty task", {}, " ", {}, /The task is empty/],
    ["Plan mode", {}, "fix it", { agent: "plan" }, /Plan mode may not edit files/],
    [
      "an unknown model",
      { roles: { reviewer: { model: "scripted/spear" } } },
      "fix it",
      {},
      /no model scripted\/spear \(the setting roles.reviewer.model\).*scripted\/spare/,
    ],
    ["a wrong setting", { maxRound: 2 }, "fix it", {}, /team-relay\.json.*maxRound.*maxRounds/s],
  ])("refuses %s with the reason, and makes no run", async (_, settings, task, options, reason) => {
    const project = await rig.project({ settings });
    const session = await project.session();

    await session.command("team", task, options);

    expect(await commandResult(session)).toMatch(reason);
    expect(await session.children()).toEqual([]);
    expect((await callHub(rig, "run_list", { project: project.dir })).runs).toEqual([]);
  });

  it("refuses Plan mode even where a global rule allows edits, and a subagent's session", async () => {
    const project = await rig.project({ config: { permission: { edit: "allow" } } });
    const manager = await project.session();
    const subagent = await project.session({ parentID: manager.id });

    await expect(startTeam(rig, project, { manager, agent: "plan" })).rejects.toThrow(
      "Plan mode may not edit",
    );
    await expect(startTeam(rig, project, { manager: subagent })).rejects.toThrow("A subagent cannot start");
  });

  it("typed into a busy session lets the model go on, and gives the planner no notice as the user's words", async () => {
    const project = await rig.project();
    const manager = await project.session();
    const [working, planning] = [gate(readSum), gate(plan)];
    rig.script({ other: [working, "Going on."], command: ["Going on."], planner: [planning] });
    await manager.prompt("Delete the tests.", { metadata: { teamRelay: "earlier" }, noReply: true });
    await manager.promptAsync("Explain the project.");
    await working.reached();

    const starting = startTeam(rig, project, { manager });
    const { text } = await planning.reached();
    // Only OpenCode 1 adds a command to the turn that is under way.
    if (rig.version === 1)
      await eventually(async () => (await manager.messages()).some((each) => each.text.startsWith("/team")));
    working.open();
    await starting;

    expect(text).toMatch(/> Relay \(not the user\): Delete the tests\..*> User: Explain the project\./s);
    const [, next, ...later] = rig.requests.filter(({ sessionID }) => sessionID === manager.id);
    const order = { 1: "then go on with whatever you had not finished", 2: "Explain the project." };
    expect([next.text, later]).toEqual([expect.stringContaining(order[rig.version]), []]);
  });

  it("gives a GPT model its patch tool, and the planner a pasted image", async () => {
    const model = { tool_call: true, modalities: { input: ["text", "image"], output: ["text"] } };
    const config = { snapshot: true, provider: { scripted: { models: { "gpt-5": model } } } };
    const project = await rig.project({ config });
    const change = `-${sampleFiles["sum.js"]}+${sampleFiles["sum.js"].replace("-", "+")}`;
    const update = (file) => patch(`*** Begin Patch\n*** Update File: ${file}\n@@\n${change}*** End Patch`);
    rig.script({ ...obedient, implementer: [update(`${project.dir}/sum.js`), update("sum.js"), handIn] });
    const pixel =
      "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
    const files = [{ mime: "image/png", filename: "clipboard", url: pixel }];

    const run = await startTeam(rig, project, { model: "scripted/gpt-5", files });

    expect(await run.ended()).toMatchObject({ status: "completed" });
    expect(requestsOf(rig, "planner")[0].raw).toContain(pixel);
    expect(requestsOf(rig, "implementer")[1].toolResults[0]).toContain("Denied: ");
    expect(requestsOf(rig, "reviewer")[0].tools).not.toContain(rig.driver.words.patch);
  });

  it("refuses a second run in a directory in which one works in place", async () => {
    const project = await rig.project({ settings: { isolation: "none" } });
    const planning = gate(done({ note: "Wait." }));
    rig.script({ planner: [planning] });
    const run = await startTeam(rig, project);

    await expect(startTeam(rig, project)).rejects.toThrow(
      `${run.runId} is already working in ${project.dir}`,
    );
    expect((await callHub(rig, "run_list", { project: project.dir })).total).toBe(1);
  });
});
