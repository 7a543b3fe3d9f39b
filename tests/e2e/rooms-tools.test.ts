import { expect, it } from "vitest";
import { call, useRig } from "../rig/index.ts";

// The plugin is named by each project, so that one OpenCode can be compared with and without it.
const rig = useRig({ plugin: false });

async function firstRequest(plugins) {
  const session = await (await rig.project({ config: rig.driver.pluginConfig(plugins) })).session();
  await session.prompt("Hello.");
  return rig.requests.find(({ sessionID }) => sessionID === session.id);
}

it("adds at most 3,000 bytes to an ordinary session's request, with six tools and the skill", async () => {
  const without = await firstRequest([]);
  const lean = await firstRequest([rig.checkout]);
  expect(lean.tools.filter((tool) => !without.tools.includes(tool)).sort()).toEqual(
    ["room_create", "room_join", "room_send", "team_intervene", "team_start", "team_status"].map(
      (name) => `relay_${name}`,
    ),
  );
  expect(lean.raw).toContain("relay-room");
  expect(lean.bytes - without.bytes).toBeLessThanOrEqual(3000);
});

it("offers every tool at once, and under the other names, when the settings say so", async () => {
  rig.script({ other: [call("mcp__relay__room_create"), "Done."] });
  const { tools } = await firstRequest([[rig.checkout, { tools: "all", toolNames: "namespaced" }]]);
  expect(tools).toContain("mcp__relay__transcript_export");
  expect(tools.filter((tool) => tool.startsWith("relay_"))).toEqual([]);
  expect(JSON.parse(rig.requests.at(-1).toolResults[0]).roomCode).toMatch(/^\d{6}$/);
});
