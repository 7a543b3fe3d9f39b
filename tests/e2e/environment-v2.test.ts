import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { useRig } from "../rig/index.ts";
import { obedient, startTeam } from "../rig/team.ts";

const rig = useRig({ service: true, env: { STARTED_BY: "another project" } });

it("gives a run the environment of the manager's session, not that of the background service", async () => {
  const project = await rig.project({
    config: { permission: { bash: { "*": "ask", "npm test": "allow" } } },
  });
  const manager = await project.session();
  const { STARTED_BY: _, ...shell } = rig.env;
  const variables = { ...shell, TOOLS: project.dir, API_TOKEN: "only-in-this-shell" };
  await rig.request("PUT", `/api/session/${manager.id}/environment`, { body: { variables } });
  rig.script(obedient);

  const run = await startTeam(rig, project, { manager });

  expect(await run.ended()).toMatchObject({ status: "completed" });
  expect(readFileSync(join(rig.home.runs, run.runId, "environment.json"), "utf8")).toContain("TOOLS");
  expect(rig.permissions).toEqual([]);
});
