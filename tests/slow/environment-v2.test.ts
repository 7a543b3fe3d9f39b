import { expect, it } from "vitest";
import { contents } from "../host/workspace/sandbox.ts";
import { edit, fixSum, gate, useRig } from "../rig/index.ts";
import { sampleFiles } from "../rig/project.ts";
import { accept, askForChanges, handIn, plan, startTeam } from "../rig/team.ts";

const rig = useRig({ service: true, env: { STARTED_BY: "another project" } });

it("gives a run the environment of the manager's session, stores no secret, and keeps its tools after a restart", async () => {
  const test = `test -z "$STARTED_BY" && test \${#API_TOKEN} = 18 && test "$SOURCES" = "$PWD" && node check.js`;
  const files = { ...sampleFiles, "package.json": JSON.stringify({ type: "module", scripts: { test } }) };
  const project = await rig.project({
    files,
    config: { permission: { bash: { "*": "ask", "npm test": "allow" } } },
  });
  const manager = await project.session();
  const { STARTED_BY: _, ...shell } = rig.env;
  const attach = (more = {}) =>
    rig.request("PUT", `/api/session/${manager.id}/environment`, {
      body: { variables: { ...shell, API_TOKEN: "only-in-this-shell", ...more } },
    });
  await attach({ SOURCES: project.dir });
  const reviewing = gate();
  rig.script({ planner: [plan], implementer: [fixSum, handIn], reviewer: [reviewing] });

  const run = await startTeam(rig, project, { manager });
  await reviewing.reached();
  expect(await run.status()).toMatchObject({ round: 0, checks: [{ status: "passed" }] });

  rig.script({
    implementer: [edit("sum.js", "a + b", "b + a"), handIn],
    reviewer: [askForChanges("Swap them."), accept],
  });
  await rig.killOpenCode();
  await attach();
  await project.open();

  expect(await run.ended()).toMatchObject({ status: "completed", round: 1 });
  expect(rig.permissions).toEqual([]);
  expect(JSON.stringify(contents(rig.home.root))).not.toContain("only-in-this-shell");
});
