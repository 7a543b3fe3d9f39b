import assert from "node:assert/strict";
import { setTimeout as delay } from "node:timers/promises";
import type { Script } from "../../src/cli/demo/scripted-model.ts";
import { call, say } from "../../src/cli/demo/scripted-model-reply.ts";
import type { Row } from "../row.ts";
import { interleave } from "../sampling.ts";
import { hubOf } from "../stage/home.ts";
import { roleOf, startModel } from "../stage/model.ts";
import { check, openProject } from "../stage/project.ts";
import { assertAccepted, done, fix, obedientTeam, signals, startRun } from "../stage/team.ts";

const STEP_MS = 10_000;

/** The time that a run's journal shows in `implementing`, with worktrees, sessions and merges. */
export const parallelSteps: Row = async ({ scope, driver, samples = 1 }) => {
  const model = await startModel(scope, driver);
  const project = await openProject(scope, model, "with plugin");

  async function implement(count: number, stepMs: number): Promise<number> {
    model.play(teamWithSteps(count, stepMs));
    const status = await (await startRun(project)).ended();
    assertAccepted(status);
    assert.equal(status.detail?.changes?.fileCount, count);

    const hub = await hubOf(project.sandbox);
    const { events } = await hub.call("journal_events", { id: status.runId }, { as: "person" });
    const moves = events.filter(({ actorId, state }) => actorId === status.runId && state);
    const began = moves.find(({ state }) => state === "progress.implementing");
    const ended = moves.find(({ state }) => state === "progress.checking");
    assert.ok(began && ended);
    return ended.at - began.at;
  }

  await implement(1, 0);
  const figures = await interleave(samples, {
    baseline: () => implement(1, STEP_MS),
    samples: () => implement(4, STEP_MS),
  });
  return [
    {
      what: "implementing four steps of 10 s, against one",
      unit: "ms",
      ...figures,
      target: { on: "ratio", atMost: 1.5 },
    },
  ];
};

/** The first step fixes the sample, and each other one writes a file. A step is two model requests. */
function teamWithSteps(count: number, stepMs: number): Script {
  const steps = Array.from({ length: count }, (_, index) => {
    const file = index === 0 ? "median.js" : `part-${index}.txt`;
    return { id: `step-${index}`, title: `Step ${index}`, instructions: `Work on ${file}.`, files: [file] };
  });
  return async (request) => {
    const role = roleOf(request);
    if (role === "planner") return say(done({ note: "Independent steps.", steps, fixes: [check] }));
    if (role !== "implementer") return obedientTeam(request);
    await delay(stepMs / 2);
    if (request.step > 0) return say(signals.implementer);
    const filePath = /Work on (part-\d\.txt)/.exec(request.text)?.[1];
    return filePath ? call("write", { filePath, content: `${filePath}\n` }) : fix;
  };
}
