import assert from "node:assert/strict";
import { sampleTask } from "../../src/cli/demo/sample.ts";
import type { Script } from "../../src/cli/demo/scripted-model.ts";
import { call, type Reply, say } from "../../src/cli/demo/scripted-model-reply.ts";
import { isOver, type RunStatus } from "../../src/contract/status.ts";
import { hubOf } from "./home.ts";
import type { Role } from "./model.ts";
import { roleOf } from "./model.ts";
import { check, type Project } from "./project.ts";
import { until } from "./waiting.ts";

export const done = (fields: object): string => `[TEAM_DONE] ${JSON.stringify(fields)}`;

export const conclusions: Record<Role, string> = {
  planner: "In median.js, sort a copy of the values with a numeric comparison.",
  implementer: "median() now sorts a copy, as numbers.",
  reviewer: "The comparison is numeric, and the caller's list is left alone.",
};

const read = call("read", { filePath: "median.js" });

export const fix = call("edit", {
  filePath: "median.js",
  oldString: "values.sort()",
  newString: "[...values].sort((a, b) => a - b)",
});

/** What each role does before it concludes, one request each. */
export const toolCalls: Record<Role, Reply[]> = { planner: [], implementer: [read, fix], reviewer: [read] };

export const signals: Record<Role, string> = {
  planner: done({ note: conclusions.planner, fixes: [check] }),
  implementer: done({ note: conclusions.implementer }),
  reviewer: done({ phase: "final-acceptance-pass", note: conclusions.reviewer }),
};

/** A team that fixes the sample without a slip, and at once. */
export const obedientTeam: Script = (request) => {
  const role = roleOf(request);
  if (!role) return say("The team has started.");
  return toolCalls[role][request.step] ?? say(signals[role]);
};

export interface Run {
  status(): Promise<RunStatus>;
  /** When the command was sent. */
  readonly startedAt: number;
  /** Resolves once nothing is left to do, with the project as it was before unless it keeps the change. */
  ended(options?: { keepsChange: boolean }): Promise<RunStatus>;
}

/** Types `/team` in a new session. */
export async function startRun(project: Project, workflow = "team", task = sampleTask): Promise<Run> {
  const manager = await project.newSession();
  const startedAt = Date.now();
  await manager.command("team", `--workflow ${workflow} ${task}`);
  const hub = await hubOf(project.sandbox);
  const [run] = (await hub.call("run_list", { limit: 1 }, { as: "person" })).runs;
  assert.ok(run?.managerSessionID === manager.id, "/team started no run.");
  const status = (): Promise<RunStatus> =>
    hub.call("team_status", { runId: run.runId, detail: true }, { as: "person" });
  return {
    status,
    startedAt,
    async ended({ keepsChange } = { keepsChange: false }) {
      const look = async (): Promise<RunStatus | false> => {
        const now = await status();
        assert.notEqual(now.status, "blocked", now.nextStep);
        return isOver(now) && !now.detail?.windingDown && now;
      };
      const last = await until("the run to end", look, 250);
      if (!keepsChange) project.reset();
      return last;
    },
  };
}

export function assertAccepted({ status, round, checks, nextStep }: RunStatus): void {
  const outcome = { status, round, checks: checks.map((each) => each.status) };
  assert.deepEqual(outcome, { status: "completed", round: 0, checks: ["passed"] }, nextStep);
}
