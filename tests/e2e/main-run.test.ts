import { describe, expect, it } from "vitest";
import { fixSum, read, useRig } from "../rig/index.ts";
import { accept, callHub, commandTurns, handIn, plan, requestsOf, startTeam } from "../rig/team.ts";

const readSum = read("sum.js");

describe.each([2, 1])("/team on OpenCode %i", (opencode) => {
  const rig = useRig({ opencode, pluginOptions: { checks: ["node check.js"] } });

  it.each(["worktree", "none"])(
    "plans, implements, checks and reviews in six model requests of its workers (isolation %s)",
    async (isolation) => {
      const project = await rig.project({ settings: { isolation } });
      rig.script({ planner: [plan], implementer: [readSum, fixSum, handIn], reviewer: [readSum, accept] });

      const run = await startTeam(rig, project, { manager: await project.session({ title: undefined }) });
      const status = await run.ended();

      expect(status).toMatchObject({ status: "completed", state: "final-acceptance-pass", round: 0 });
      expect(status.workers.map(({ alias, state }) => `${alias} ${state}`)).toEqual([
        "planner done",
        "implementer done",
        "reviewer final-acceptance-pass",
      ]);
      expect(project.git("status", "--short")).toBe(" M sum.js");
      expect(project.read("sum.js")).toContain("a + b");
      expect(await run.report()).toMatch(
        /was accepted.*modified sum\.js \(\+1 -1\).*`node check\.js` passed.*Verdict: final-acceptance-pass.*rework: 0 of 3\. Cost: \$0\.0270/s,
      );
      expect(rig.requests.map(({ role }) => role).sort()).toEqual([
        ...commandTurns(rig, 1),
        "implementer",
        "implementer",
        "implementer",
        "planner",
        "reviewer",
        "reviewer",
      ]);
      expect(requestsOf(rig, "reviewer")[0].text).toMatch(
        /fix the failing test.*Make sum add.*`node check.js` passed.*> \+export const sum/s,
      );
      expect(rig.permissions).toEqual([]);
      expect(await callHub(rig, "journal_verify")).toMatchObject({ faults: [] });
    },
  );
});
