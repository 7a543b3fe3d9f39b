import { expect, it, onTestFinished } from "vitest";
import { executeTool } from "../../../src/plugin/tools/execute.ts";
import { openStage } from "../../dashboard/stage.ts";

it("lets a user's yes approve only the plan that the question showed", async () => {
  const stage = await openStage();
  onTestFinished(() => stage.close());
  const { runId, say } = await stage.startRun("Paint it", { approvePlan: true });
  await say("planner", "[TEAM_DONE] Paint it red.");
  const context = { hub: { call: stage.call }, hostId: "host", toolPrefix: "relay_" };
  const questions = [];
  const approve = (meanwhile = async () => {}) =>
    executeTool(context, {
      ...{ name: "team_intervene", given: { action: "approve" }, sessionID: `ses_${runId}`, agent: "build" },
      callId: crypto.randomUUID(),
      async confirm(question) {
        questions.push(question);
        await meanwhile();
        return true;
      },
    });

  const overtaken = approve(async () => {
    await stage.call("team_intervene", { runId, action: "unblock", note: "No." });
    await say("planner", "[TEAM_DONE] Burn it down.");
  });

  await expect(overtaken).rejects.toThrow(/nothing was done.*Burn it down/s);
  expect(JSON.parse(await approve())).toMatchObject({ changed: "Approved." });
  expect(questions).toEqual([
    expect.stringContaining("Paint it red."),
    expect.stringContaining("Burn it down."),
  ]);
});
