import assert from "node:assert/strict";
import type { Finding, Row } from "../row.ts";
import { interleave, timed } from "../sampling.ts";
import { type FinishedRuns, hubWithRuns } from "../stage/finished-runs.ts";

const WARM_UP_ROUNDS = 20;

const calls: Record<string, (runs: FinishedRuns) => Promise<void>> = {
  "status with no id": (runs) => expectLatest(runs, undefined),
  "status with no id, in a project": (runs) => expectLatest(runs, runs.project),
  "status with no id, in a project that has no runs": (runs) => expectLatest(runs, "/elsewhere"),
};

/** Two hubs, with 1,000 and with 10,000 finished runs, are asked for the status in turn. */
export const status: Row = async ({ scope, driver, samples = 41 }) => {
  const small = await hubWithRuns(scope, driver, 1000);
  const large = await hubWithRuns(scope, driver, 10_000);
  const findings: Finding[] = [];
  for (const [what, call] of Object.entries(calls)) {
    const arms = { baseline: () => timed(() => call(small)), samples: () => timed(() => call(large)) };
    await interleave(WARM_UP_ROUNDS, arms);
    findings.push({
      what,
      unit: "ms",
      ...(await interleave(samples, arms)),
      target: { on: "ratio", atMost: 1.3 },
    });
  }
  return findings;
};

async function expectLatest({ hub, runId }: FinishedRuns, project: string | undefined): Promise<void> {
  assert.equal((await hub.call("team_status", {}, { as: "person", project })).runId, runId);
}
