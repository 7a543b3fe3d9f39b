import { expect, it } from "vitest";
import { fixSum, shell, useRig } from "../rig/index.ts";
import { sampleFiles } from "../rig/project.ts";
import { accept, commandResult, handIn, obedient, plan, requestsOf, startTeam } from "../rig/team.ts";

const rig = useRig({ env: { TERM: "xterm-kitty" } });

const withScripts = (scripts: object) => ({
  ...sampleFiles,
  "package.json": JSON.stringify({ type: "module", scripts }),
});

it("gives a project its terminal, its .env, its instructions and its sound lint script, with no setting", async () => {
  const scripts = {
    test: 'test "$TERM $CI" = "xterm-kitty 1" && grep -q DATABASE .env && node check.js',
    lint: "node --check sum.js",
    typecheck: "echo >> sum.js",
  };
  const project = await rig.project({
    files: { ...withScripts(scripts), ".gitignore": ".env\nAGENTS.md\n" },
  });
  project.write(".env", "DATABASE=test\n");
  project.write("AGENTS.md", "Indent with three spaces.\n");
  rig.script({
    planner: [plan],
    implementer: [shell('echo "seen: $TERM $CI $(ls -A | grep -c env)"'), fixSum, handIn],
    reviewer: [accept],
  });

  const run = await startTeam(rig, project);

  expect(await commandResult(run.manager)).toContain("Setup and checks get your .env; workers do not.");
  expect(await run.ended()).toMatchObject({
    status: "completed",
    round: 0,
    checks: [
      { command: "npm test", status: "passed" },
      { command: "npm run lint", status: "passed" },
    ],
  });
  const seen = JSON.stringify(requestsOf(rig, "implementer").at(-1));
  expect(seen).toContain("Indent with three spaces.");
  expect(seen).toMatch(/your directory lacks[^>]*> - \.env/);
  expect(seen).toContain("seen: xterm-kitty 1 0");
  expect(project.git("status", "--short")).toBe(" M sum.js");
});

it.each([
  ["approve", "theirs"],
  ["waive", ""],
])("holds the run for a project's env, and after %s its checks see %j", async (action, value) => {
  const project = await rig.project({
    files: withScripts({ test: `test "$MODE" = "${value}" && node check.js` }),
    settings: { env: { MODE: "theirs", API_TOKEN: "not-for-the-hub" } },
  });
  rig.script(obedient);

  const run = await startTeam(rig, project);
  expect((await run.needs("command_approval")).reason).toContain('"env": {"MODE":"theirs","API_TOKEN":');
  await run.intervene(action);

  expect(await run.ended()).toMatchObject({ status: "completed", round: 0 });
  expect(JSON.stringify(await run.journal())).not.toContain("not-for-the-hub");
});
