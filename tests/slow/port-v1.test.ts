import { expect, it } from "vitest";
import { useRig } from "../rig/index.ts";
import { freePort } from "../rig/processes.ts";
import { obedient } from "../rig/team.ts";

const rig = useRig({ opencode: 1, pluginOptions: { checks: ["node check.js"] } });

it("/team works in OpenCode 1's TUI with --port, which opens the directory twice", async () => {
  const project = await rig.project({ config: { permission: { edit: "ask" } } });
  rig.script(obedient);
  const tui = await rig.tui(project, "--port", String(await freePort()));

  await tui.submit("/team fix the failing test");
  await tui.waitFor("Allow once");
  tui.press("Enter");
  await tui.waitFor("Rounds of rework: 0 of 3");

  expect(project.read("sum.js")).toContain("a + b");
  expect(rig.requests).toHaveLength(5);
});
