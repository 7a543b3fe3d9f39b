import { describe, expect, it } from "vitest";
import { fixSum, read, useRig } from "../rig/index.ts";
import { handIn, obedient, requestsOf, startTeam } from "../rig/team.ts";

const rig = useRig({ pluginOptions: { checks: ["node check.js"] } });

// OpenCode 2 runs no tool call of a stream without a finish reason. It takes that for a broken one, and retries.
const endings = [
  ["`stop`", { finish: "stop" }],
  ...(rig.version === 1 ? [["no finish reason", { ending: "unfinished" }]] : []),
];

describe.each(endings)("with a provider that sends %s with its tool calls", (_, sloppy) => {
  it("a rejected permission blocks the run, and no prompt follows", async () => {
    rig.script({ ...obedient, implementer: [{ ...fixSum, ...sloppy, text: "Editing." }] });
    const run = await startTeam(rig, await rig.project({ config: { permission: { edit: "ask" } } }));

    await rig.replyToPermission(await rig.waitForPermission(), "reject");

    expect((await run.needs("stuck")).reason).toContain("A user rejected its permission request");
    expect(requestsOf(rig, "implementer")).toHaveLength(1);
  });

  it("a worker makes as many as it needs, and a marker beside one is no hand-in", async () => {
    const reading = ["sum.js", "check.js", "package.json"].map((file) => read(file));
    const calls = [...reading, { ...fixSum, text: "[TEAM_BLOCKER] Not yet." }];
    rig.script({ ...obedient, implementer: [...calls.map((each) => ({ ...each, ...sloppy })), handIn] });

    const run = await startTeam(rig, await rig.project());

    expect(await run.ended()).toMatchObject({ status: "completed", round: 0 });
    expect(await run.journal()).not.toContainEqual(expect.objectContaining({ type: "agent.failed" }));
  });
});
