import { newRunId } from "../../src/contract/runs.ts";
import { defaultWorkflow } from "../../src/relay/runs/workflows.ts";
import type { Hub } from "./home.ts";
import { check } from "./project.ts";
import type { SimulatedHost } from "./simulated-host.ts";

const MINUTE = 60_000;

/** Does what `/team` does with the default settings, and returns the run's id. */
export async function createRun(hub: Hub, host: SimulatedHost): Promise<string> {
  const role = { models: ["scripted/main"] as [string] };
  const { runId } = await hub.call(
    "run_create",
    {
      runId: newRunId(),
      task: "Fix the failing test",
      origin: "command",
      managerSessionID: await host.openSession(),
      project: host.project,
      root: host.project,
      inPlace: false,
      rules: Array.from({ length: 20 }, (_, index) => ({
        permission: `tool-${index}`,
        pattern: "*",
        action: "allow",
      })),
      workflow: defaultWorkflow(),
      unapproved: [],
      attachments: [],
      settings: {
        roles: { planner: role, implementer: role, reviewer: role },
        checks: [check],
        checkTimeout: 10 * MINUTE,
        isolation: "worktree",
        land: "apply",
        setup: [],
        carry: [],
        maxParallel: 4,
        maxRounds: 3,
        approvePlan: false,
        budget: {},
        stallAfter: 5 * MINUTE,
        resumeWithin: 60 * MINUTE,
        onQuota: "wait",
      },
    },
    { as: "host", hostId: host.id },
  );
  return runId;
}
