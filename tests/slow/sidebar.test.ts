import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, it } from "vitest";
import { openCodeConfigFolder } from "../../src/contract/home.ts";
import { installCopy } from "../dashboard/installed.ts";
import { fixSum, gate, useRig } from "../rig/index.ts";

const SIDEBAR_COLUMNS = 42;

const sidebarOf = (screen: string) =>
  screen
    .split("\n")
    .map((line) => line.padEnd(160).slice(-SIDEBAR_COLUMNS).trim())
    .join("\n");

describe.each([2, 1])("on OpenCode %i, the plugin", (opencode) => {
  const rig = useRig({ opencode, plugin: false });

  beforeAll(() => {
    const plugin = [installCopy(rig.env.HOME)];
    // OpenCode 2 loads the TUI's part with the server's.
    for (const name of ["opencode.jsonc", ...(opencode === 1 ? ["tui.json"] : [])])
      writeFileSync(
        join(openCodeConfigFolder(rig.env), name),
        JSON.stringify(rig.driver.pluginConfig(plugin)),
      );
  });

  it("shows a workflow's own stages, and leads with a change that was not applied", async () => {
    const handIn = gate("[TEAM_DONE] It adds now.");
    rig.script({ implementer: [fixSum, handIn] });
    const project = await rig.project({ settings: { checks: ["node --check sum.js"] } });
    const tui = await rig.tui(project);

    await tui.submit("/team --workflow solo Fix the sum");
    await handIn.reached();
    const stages = sidebarOf(await tui.waitFor(/Team +implementing/));
    expect(stages).toMatch(/●\simplementing\s+○\schecking\s+○\slanding/);

    project.write("sum.js", "export const sum = (a, b) => b + a;\n");
    handIn.open();
    await tui.waitFor(/ Team Relay {2}.*┃ +Not applied: the change/s);
    const screen = await tui.waitFor(/Team +not applied/);
    expect(sidebarOf(screen)).toContain("/team-land run-");
    expect(screen).not.toMatch(/accepted|completed/);
  });

  it("follows a run in the real TUI's sidebar, shows escapes as text, and opens a worker's session", async () => {
    const plan = gate("[TEAM_DONE] Choose a colour.");
    rig.script({
      other: "Hello to you.",
      planner: plan,
      implementer: '[TEAM_BLOCKER] {"note": "\\u001b[2J<b>Red?</b>"}',
    });
    const tui = await rig.tui(await rig.project({ files: { "notes.txt": "" } }));

    await tui.submit("Say hello");
    await tui.waitFor("Hello to you.");
    const quiet = sidebarOf(await tui.waitFor("Context"));
    expect(quiet).not.toContain("Team");
    // An empty section would leave a wider gap.
    if (opencode === 1) expect(quiet).toMatch(/spent\n\nLSP/);

    await tui.submit("/team Paint the shed");
    await tui.waitFor(/Team +planning/);
    expect(sidebarOf(await tui.waitFor(/planner +working/))).toContain("Paint the shed");

    plan.open();
    // The toast's title, which the chat does not have on a line of its own.
    await tui.waitFor(/ Team Relay {2}/);
    await tui.waitFor(/Team +blocked/);
    const blocked = sidebarOf(await tui.waitFor(/implementer +blocked/));
    expect(blocked).toMatch(/planner +done/);
    expect(blocked).toMatch(/\$0\.\d*[1-9]\d* · [\d,]+ tokens/);
    expect(blocked.replaceAll("\n", "")).toContain("\\x1b[2J<b>Red?</b>");

    tui.type("/team-workers");
    await tui.waitFor("Open a worker's session");
    tui.press("Enter");
    await tui.waitFor(/planner +done[^•]+implementer +blocked/);
    tui.press("Enter");
    await tui.waitFor(/Choose a colour\.[^•]+Team-Planner/i);

    tui.press("Up");
    const lines = (await tui.waitFor("• implementer")).split("\n");
    const row = lines.findIndex((line) => line.includes("• implementer"));
    // A press and a release of the left button, as a terminal reports them.
    tui.type(`\u001b[<0;130;${row + 1}M\u001b[<0;130;${row + 1}m`);
    await tui.waitFor("Team-Implementer");
  });
});
