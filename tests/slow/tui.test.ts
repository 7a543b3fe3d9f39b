import { describe, expect, it } from "vitest";
import { call, useRig } from "../rig/index.ts";
import { obedient, requestsOf } from "../rig/team.ts";

const settings = { checks: ["node check.js"] };

describe.each([
  ["OpenCode 2 with its background service", { service: true }],
  ["OpenCode 1", { opencode: 1 }],
])("the TUI of %s", (_, options) => {
  const rig = useRig(options);

  it("runs /team from the home screen, and shows the report", async () => {
    const project = await rig.project({ settings });
    rig.script(obedient);
    const tui = await rig.tui(project);

    await tui.submit("/team fix the failing test");
    await tui.waitFor("Rounds of rework: 0 of 3");

    expect(await tui.screen()).toMatch(/Started run-.*modified sum\.js/s);
    expect(project.read("sum.js")).toContain("a + b");
    expect(rig.requests).toHaveLength(4 + rig.driver.commandRequests);
  });

  it("does not take --auto for a user's approval", async () => {
    const project = await rig.project({ settings: { ...settings, approvePlan: true } });
    const approve = call("relay_team_intervene", { action: "approve" });
    rig.script({ ...obedient, other: [approve, "I may not."] });
    const tui = await rig.tui(project, "--auto");

    await tui.submit("/team fix the failing test");
    await tui.waitFor("To send it back");
    await tui.submit("Approve it.");
    // OpenCode 2 puts a question, which --auto leaves open. Its first answer is no.
    if (rig.version === 2) {
      await tui.waitFor("Allow it this once");
      tui.press("Enter");
    }
    await tui.waitFor("I may not.");

    expect(rig.requests.at(-1).toolResults[0]).toContain("Only a user may approve");
    expect(requestsOf(rig, "implementer")).toEqual([]);
  });
});
