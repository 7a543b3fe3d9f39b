import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { installCopy } from "../dashboard/installed.ts";
import { eventually, useRig } from "../rig/index.ts";
import { runNode } from "../rig/processes.ts";
import { callHub, obedient, requestsOf, startTeam } from "../rig/team.ts";

const rig = useRig({ opencode: 1, plugin: false });

const meddler = `
let count = 0;
const note = { type: "text", text: "Remember the style guide." };
export default {
  id: "meddler",
  server: async () => ({
    "command.execute.before": async (_, { parts }) => void parts.unshift({ ...note }),
    "chat.message": async ({ sessionID }, { message, parts }) =>
      void parts.unshift({ ...note, id: "prt_0" + crypto.randomUUID(), sessionID, messageID: message.id, synthetic: count++ % 2 > 0 }),
  }),
};`;

it.each(["first", "last"])(
  "/team works beside a plugin, listed %s, that puts its own part first",
  async (place) => {
    const project = await rig.project({ settings: { checks: ["node check.js"] } });
    const other = join(project.dir, "..", "meddler.js");
    writeFileSync(other, meddler);
    const plugin = place === "first" ? [other, rig.checkout] : [rig.checkout, other];
    project.write(".opencode/opencode.json", JSON.stringify({ plugin }));
    rig.script(obedient);

    const run = await startTeam(rig, project);

    expect(await run.ended()).toMatchObject({ status: "completed" });
    expect(requestsOf(rig, "planner")[0].text).toContain("Remember the style guide.");
    expect(requestsOf(rig, "command")[0].text).toContain("Do not work on the team's task yourself.");
  },
);

it("plain Node loads the plugin from node_modules, as the desktop app does, and it starts the hub", async () => {
  const folder = join(rig.env.HOME, "desktop");
  installCopy(folder);
  const directory = join(folder, "project");
  mkdirSync(directory);
  await rig.stopOpenCode();
  await rig.killHub();
  const app = `
    import plugin from "opencode-team-relay/server";
    const hooks = await plugin.server({ directory: ${JSON.stringify(directory)}, client: {} });
    const config = {};
    await hooks.config(config);
    const status = hooks.tool.relay_team_status.execute({}, { sessionID: "ses_1", messageID: "msg_1" });
    console.log(JSON.stringify({ commands: Object.keys(config.command), status: await status.catch(String) }));
    await hooks.dispose();
    process.exit();`;

  const { stdout, stderr } = await runNode(["--input-type=module", "--eval", app], {
    cwd: folder,
    env: rig.env,
  });

  expect(stderr).toBe("");
  expect(JSON.parse(stdout)).toEqual({
    commands: expect.arrayContaining(["team"]),
    status: expect.stringContaining("no team run"),
  });
  await eventually(() => callHub(rig, "run_list"));
});
