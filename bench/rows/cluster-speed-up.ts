import assert from "node:assert/strict";
import { setTimeout as delay } from "node:timers/promises";
import { openCluster, signs } from "../../tests/rig/cluster/cluster.ts";
import { startPostgres } from "../../tests/rig/cluster/postgres.ts";
import type { Row } from "../row.ts";
import { interleave, timed } from "../sampling.ts";
import { withScope } from "../stage/scope.ts";
import { until } from "../stage/waiting.ts";

const RUNS = 6;
const TURN_MS = 20_000;

/** Workers are processes with real hubs, git and checks. A script that takes its time stands for OpenCode and the model. */
export const clusterSpeedUp: Row = async ({ scope, samples = 1 }) => {
  const postgres = await startPostgres();
  scope.defer(postgres.remove);

  const workOff = (names: string[]): Promise<number> =>
    withScope(async (inner) => {
      const cluster = await openCluster(postgres);
      inner.defer(cluster.close);
      cluster.model = (turn) => delay(TURN_MS, signs(turn));
      await Promise.all(names.map((name) => cluster.startWorker(name)));
      const open = async (): Promise<number> => (await cluster.hub.call("run_list", { open: true })).total;

      const ms = await timed(async () => {
        await cluster.submit(...Array.from({ length: RUNS }, (_, index) => `Task ${index}`));
        for (let left = RUNS - 1; left >= 0; left--)
          await until("a run to end", async () => (await open()) <= left, 250);
      });
      const { runs } = await cluster.hub.call("run_list", {});
      assert.equal(runs.filter(({ outcome }) => outcome === "on_branch").length, RUNS);
      assert.equal(cluster.turns.length, RUNS);
      return ms;
    });

  const figures = await interleave(samples, {
    baseline: () => workOff(["a", "b", "c"]),
    samples: () => workOff(["a"]),
  });
  const what = `${RUNS} runs with a turn of ${TURN_MS / 1000} s on one worker, against three`;
  return [{ what, unit: "ms", ...figures, target: { on: "ratio", atLeast: 2.5 } }];
};
