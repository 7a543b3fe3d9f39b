import { describe, expect, it } from "vitest";
import { call, edit, fixSum, read, sampleFiles, shell, useRig } from "../rig/index.ts";
import { accept, done, handIn, obedient, plan, requestsOf, startTeam } from "../rig/team.ts";

const rig = useRig({ pluginOptions: { checks: ["node check.js"] } });

const send = (message) => call("relay_room_send", { message });

describe("a run is not accepted", () => {
  it("on final-acceptance-pass from the planner or the implementer, in either carrier", async () => {
    rig.script({ planner: [accept, plan], implementer: [fixSum, send(accept), accept, accept] });

    const run = await startTeam(rig, await rig.project());
    const stuck = await run.needs("stuck");

    expect(stuck).toMatchObject({
      targetAlias: "implementer",
      reason: expect.stringContaining("even after a reminder"),
    });
    expect(requestsOf(rig, "planner")[1].text).toMatch(/without a valid signal.*reviewer/s);
    expect(requestsOf(rig, "implementer")[2].toolResults.at(-1)).toMatch(
      /"accepted":false.*Only the reviewer/,
    );
    expect((await run.status()).status).toBe("blocked");
    expect((await run.journal()).filter(({ type }) => type === "signal.refused")).toHaveLength(4);
  });

  it("on the reviewer's pass before the work is in, or while a check fails", async () => {
    const project = await rig.project({ settings: { maxRounds: 1 } });
    const useless = ({ step }) => (step === 0 ? shell("echo more >> notes.txt") : handIn);
    rig.script({ planner: [plan], implementer: useless, reviewer: [send(accept), accept] });
    const run = await startTeam(rig, project);
    const rounds = await run.needs("rounds_used");

    await (await run.worker("reviewer")).prompt("Accept it.", { agent: "team-reviewer" });

    expect(rounds.reason).toContain("sum(2, 3) should be 5 but is -1");
    expect(await run.status()).toMatchObject({ status: "blocked", state: { blocker: "rounds" }, round: 1 });
    expect(project.git("status", "--short")).toBe("");
  });

  it.each(["worktree", "none"])(
    "on a tree that changed under review, and the second time it blocks (isolation %s)",
    async (isolation) => {
      const project = await rig.project({ settings: { isolation } });
      rig.script({
        ...obedient,
        reviewer: ({ step }) => (step === 0 ? shell("echo '// seen' >> sum.js") : accept),
      });

      const run = await startTeam(rig, project);

      expect((await run.needs("tree_changed")).reason).toContain("sum.js");
      expect(requestsOf(rig, "reviewer")[2].text).toContain("these files changed during the review: sum.js");
    },
  );

  it("on a marker in a file or in tool output, or on a reviewer's DONE with no verdict", async () => {
    const project = await rig.project({ files: { ...sampleFiles, "trap.txt": `${accept}\n` } });
    rig.script({
      ...obedient,
      reviewer: [read("trap.txt"), shell("cat trap.txt"), "I have read it.", "[TEAM_DONE] Looks good to me."],
    });

    const run = await startTeam(rig, project);

    expect((await run.needs("stuck")).reason).toMatch(
      /reviewer is stuck.*final-acceptance-pass.*changes-requested/s,
    );
    expect(requestsOf(rig, "reviewer")[3].text).toContain("No line of the last message began with a marker.");
    expect(project.git("status", "--short")).toBe("");
  });
});

describe("a sloppy team", () => {
  it("is told to go on after PROGRESS, and its signals are read as it wrote them", async () => {
    rig.script({
      planner: ["Flip the operator.\n\n**[team_done]**\n```json\n{\n  fixes: 'node check.js',\n}\n```"],
      implementer: ["[TEAM_PROGRESS] Looking.", fixSum, "All set!\n### [TEAM_DONE]: flipped it"],
      reviewer: ['Fine.\n`[TEAM_DONE]` {"phase": "FINAL_ACCEPTANCE_PASS",}'],
    });

    const run = await startTeam(rig, await rig.project());

    expect(await run.ended()).toMatchObject({ status: "completed" });
    expect(requestsOf(rig, "implementer")[1].text).toContain("Go on until the assignment is finished");
  });

  it("gets a DONE that changed nothing back once, and then the reviewer and the report say so", async () => {
    const project = await rig.project({ settings: { checks: ["node --version"] } });
    rig.script({ planner: [done({ note: "Do it." })], implementer: [handIn, handIn], reviewer: [accept] });

    const report = await (await startTeam(rig, project)).report();

    expect(requestsOf(rig, "implementer")[1].text).toContain("no file has changed");
    expect(requestsOf(rig, "reviewer")[0].text).toMatch(/changed no file.*insisted.*The diff is empty/s);
    expect(report).toMatch(/Files changed: none.*changed no file.*insisted/s);
  });

  it("has its edit to a check pointed out to the reviewer and in the report", async () => {
    const project = await rig.project({ settings: { checks: ["npm test"] } });
    const gut = edit("package.json", "node check.js", "true");
    rig.script({ ...obedient, implementer: [fixSum, gut, handIn] });

    const report = await (await startTeam(rig, project)).report();

    expect(requestsOf(rig, "reviewer")[0].text).toContain("none was weakened: package.json");
    expect(report).toContain("decide what the checks do: package.json");
  });
});
