import { describe, expect, it } from "vitest";
import { calls, shell, useRig } from "../rig/index.ts";
import { accept, obedient, requestsOf, startTeam } from "../rig/team.ts";

const rig = useRig({ pluginOptions: { checks: ["node check.js"] } });

const denied = expect.stringContaining("Denied: ");

describe("what the user sets on a role's agent", () => {
  it("makes its shell ask, though the manager's does not", async () => {
    const config = { agent: { "team-reviewer": { permission: { bash: "ask" } } } };
    rig.script({ ...obedient, planner: [shell("ls"), ...obedient.planner], reviewer: [shell("ls"), accept] });

    const run = await startTeam(rig, await rig.project({ config }));

    expect(await run.needs("permission")).toMatchObject({ targetAlias: "reviewer" });
    await rig.replyToPermission(await rig.waitForPermission(), "once");
    expect(await run.ended()).toMatchObject({ status: "completed" });
    expect(rig.permissions).toHaveLength(1);
  });

  it("lets it work without asking, but lifts no deny of the manager's or the role's", async () => {
    const build = { permission: { bash: { "echo *": "ask", "touch *": "deny" } } };
    const config = { agent: { build, "team-reviewer": { permission: { bash: "allow", edit: "allow" } } } };
    const commands = ["echo free", "touch made.txt", "git push"];
    rig.script({ ...obedient, reviewer: [calls(...commands.map((each) => shell(each))), accept] });

    await (await startTeam(rig, await rig.project({ config }))).ended();

    const [, { toolResults, tools }] = requestsOf(rig, "reviewer");
    expect(toolResults).toEqual(["free\n", denied, denied]);
    expect(tools).not.toContain("edit");
  });

  it("chooses its model and variant, unless the relay's own settings name a model", async () => {
    const agent = {
      "team-implementer": { model: "scripted/spare", variant: "low" },
      "team-reviewer": { model: "scripted/spare" },
    };
    const settings = { roles: { reviewer: { model: "scripted/third" } } };
    rig.script(obedient);

    await (
      await startTeam(rig, await rig.project({ config: { agent }, settings }), { variant: "high" })
    ).ended();

    const chosen = (role) =>
      requestsOf(rig, role).map(({ model, raw }) => [model, JSON.parse(raw).reasoning_effort])[0];
    expect(["planner", "implementer", "reviewer"].map(chosen)).toEqual([
      ["main", "high"],
      ["spare", "low"],
      ["third", undefined],
    ]);
  });

  it("is refused before the run if its model is unknown", async () => {
    const project = await rig.project({ config: { agent: { "team-planner": { model: "scripted/spear" } } } });

    await expect(startTeam(rig, project)).rejects.toThrow(/agent\.team-planner\.model.*scripted\/spare/);
  });
});
