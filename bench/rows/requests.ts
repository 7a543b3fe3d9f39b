import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { sampleTask } from "../../src/cli/demo/sample.ts";
import { call, say } from "../../src/cli/demo/scripted-model-reply.ts";
import type { Row } from "../row.ts";
import { type Exchange, type Model, type Role, roles, startModel } from "../stage/model.ts";
import { openBoth, type Project } from "../stage/project.ts";
import { assertAccepted, conclusions, obedientTeam, startRun, toolCalls } from "../stage/team.ts";

const assignments: Record<Role, string> = {
  planner: `Plan this, and change nothing: ${sampleTask}`,
  implementer: `Do this: ${sampleTask}\nThe plan: ${conclusions.planner}`,
  reviewer: `Review median.js for this task: ${sampleTask}\nThe implementer says: ${conclusions.implementer}`,
};

/** The same tool calls and conclusions, by a run and by OpenCode alone. The counts do not vary. */
export const requests: Row = async ({ scope, driver }) => {
  const model = await startModel(scope, driver);
  const { alone, withPlugin } = await openBoth(scope, model);

  const team = model.play(obedientTeam);
  assertAccepted(await (await startRun(withPlugin)).ended());
  const general = await delegate(model, alone, "general");
  const explore = await delegate(model, alone, "explore");
  const solo = model.play(obedientTeam);
  assertAccepted(await (await startRun(withPlugin, "solo")).ended());
  const plain = await workAlone(model, alone);

  const bytesOf = (exchanges: readonly Exchange[]): number[] => [
    exchanges.reduce((sum, { request }) => sum + request.bytes, 0),
  ];
  const bytes = { unit: "bytes", samples: bytesOf(team), target: { on: "ratio", atMost: 0.5 } } as const;
  return [
    {
      what: "model requests",
      unit: "",
      samples: [team.length],
      baseline: [general.length],
      target: { on: "value", atMost: 7 },
    },
    { what: "request bytes, against three general subagents", ...bytes, baseline: bytesOf(general) },
    {
      what: "request bytes, against the leaner explore subagent for plan and review",
      ...bytes,
      baseline: bytesOf(explore),
    },
    {
      what: "request bytes of a solo run, against one plain agent",
      unit: "bytes",
      samples: bytesOf(solo),
      baseline: bytesOf(plain),
      target: { on: "ratio", atMost: 0.6 },
    },
  ];
};

/** The manager hands each role to a subagent through its tool for that. Unlike a team, it runs no checks. */
async function delegate(model: Model, project: Project, reader: string): Promise<readonly Exchange[]> {
  const manager = await project.newSession();
  const exchanges = model.play(({ sessionID, step, text }) => {
    if (sessionID === manager.id) {
      const role = roles[step];
      if (!role) return say("It is done and reviewed.");
      const subagent_type = role === "implementer" ? "general" : reader;
      return call("task", { description: role, prompt: assignments[role], subagent_type });
    }
    const role = roles.find((each) => text.includes(assignments[each]));
    assert.ok(role, `A subagent was given something else: ${text}`);
    return toolCalls[role][step] ?? say(conclusions[role]);
  });
  await manager.prompt(sampleTask);
  assert.ok(exchanges.at(-1)?.request.toolResults.at(-1)?.includes(conclusions.reviewer), "Nobody reviewed.");
  takeBackFix(project);
  return exchanges;
}

/** OpenCode's default agent does what the implementer does. Unlike a solo run, it runs no checks. */
async function workAlone(model: Model, project: Project): Promise<readonly Exchange[]> {
  const session = await project.newSession();
  const exchanges = model.play(({ step }) => toolCalls.implementer[step] ?? say(conclusions.implementer));
  await session.prompt(sampleTask);
  takeBackFix(project);
  return exchanges;
}

function takeBackFix(project: Project): void {
  assert.match(readFileSync(join(project.directory, "median.js"), "utf8"), /a - b/);
  project.reset();
}
