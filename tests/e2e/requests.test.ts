import { describe, expect, it } from "vitest";
import { call, gate, sampleFiles, useRig } from "../rig/index.ts";
import { obedient, requestsOf, startTeam } from "../rig/team.ts";

const rig = useRig({ pluginOptions: { checks: ["node check.js"] } });

const files = {
  ...sampleFiles,
  "AGENTS.md": "Indent with three spaces.\n",
  ".opencode/skills/release/SKILL.md": "---\nname: release\ndescription: Cut a release.\n---\nTag it.\n",
};

describe("a worker's request", () => {
  it("has the project's instructions and skills, and nothing on what it is denied", async () => {
    const removal = call("opencode_worktree_remove", { directory: ".", force: true });
    rig.script({ ...obedient, implementer: [removal, ...obedient.implementer] });

    const { status } = await (await startTeam(rig, await rig.project({ files }))).ended();

    expect(status).toBe("completed");
    expect(requestsOf(rig, "implementer")[1].toolResults[0]).toMatch(
      /cannot use|No tool named|unavailable tool/,
    );

    for (const role of ["planner", "implementer", "reviewer"]) {
      const { system, tools } = requestsOf(rig, role)[0];
      expect(system).toMatch(
        /Indent with three spaces\..*Cut a release\.|Cut a release\..*Indent with three/s,
      );
      expect(tools).toEqual(
        expect.arrayContaining([rig.driver.words.shell, "read", "grep", "skill", "webfetch"]),
      );
    }
    expect(requestsOf(rig, "implementer")[0].raw).not.toMatch(
      /Code Mode|worktree_remove|session_move|background|GitHub|Task tool|relay-room/,
    );
  });

  it.runIf(rig.driver.version === 2)("keeps Code Mode for the tool of another plugin", async () => {
    const plugin = `export default { id: "dice", async setup({ tool }) {
      await tool.transform((tools) => tools.add({ name: "roll_dice", description: "Roll.", input: { type: "object" }, execute() {} }));
    } };`;
    const project = await rig.project({ files: { ...files, ".opencode/plugins/dice.js": plugin } });
    const planning = gate();
    rig.script({ planner: planning });

    const run = await startTeam(rig, project);

    const { tools, system } = await planning.reached();
    expect([tools, system]).toEqual([
      expect.arrayContaining(["execute"]),
      expect.stringContaining("roll_dice"),
    ]);
    await run.intervene("cancel");
    await run.ended();
  });
});

describe.runIf(rig.driver.commandRequests > 0)("the request after a slash command", () => {
  it("has only the command's result, and the next one has the whole conversation and the tools", async () => {
    const session = await (await rig.project({ files })).session();
    await session.prompt("Remember the number 41.");

    await session.command("relay-status");
    await session.prompt("Which number?");

    const [command] = requestsOf(rig, "command");
    expect(command).toMatchObject({
      tools: [],
      messages: [{ content: expect.stringContaining("/relay-status") }],
    });
    expect(command.bytes).toBeLessThan(1500);
    const { raw, tools } = requestsOf(rig, "other").at(-1);
    expect(raw).toMatch(/Indent with three spaces.*Remember the number 41.*relay-status/);
    expect(tools).toContain("edit");
  });
});
