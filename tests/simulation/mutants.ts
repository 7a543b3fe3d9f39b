import { execute } from "../../src/host/effects.ts";
import { charts } from "../../src/machines/charts.ts";
import { currentNode, outcomeOf } from "../../src/machines/run/progress.ts";
import { when } from "../../src/machines/run/run.ts";

export interface Mutant {
  charts?: object;
  execute?: typeof execute;
}

/** Run charts in which a stage of this kind has this outcome whenever `holds` says so. */
function takingEdge(kind: string, outcome: string, holds): Mutant {
  const guard = when(
    (run) => outcomeOf(run) === outcome || (currentNode(run).stage.kind === kind && holds(run)),
  );
  const mutated = new WeakMap();
  function run(data) {
    const chart = charts.run(data);
    if (!mutated.has(chart)) mutated.set(chart, chart.provide({ guards: { [outcome]: guard } }));
    return mutated.get(chart);
  }
  return { charts: { run } };
}

/** The product with one safeguard taken out. A simulation that passes one of these proves nothing. */
export const mutants: Record<string, Mutant> = {
  "generation-fencing": {
    charts: {
      worker: charts.worker.provide({
        guards: { isCurrentGeneration: ({ context }) => context.turn !== null },
      }),
    },
  },
  "read-back": {
    execute: (context, type, input, { again, ...execution }) =>
      execute(context, type, input, { ...execution, again: again && type !== "session.prompt" }),
  },
  "usage-reports": {
    execute: (context, type, input, { tell, ...execution }) =>
      execute(context, type, input, { ...execution, tell: (each) => each.kind === "usage" || tell(each) }),
  },
  "loop-detection": {
    execute: (context, type, input, execution) =>
      execute(context, type, { ...input, letter: { ...input.letter, guarded: false } }, execution),
  },
  "missing-tests": {
    async execute(...effect) {
      const executed = await execute(...effect);
      for (const { comparison } of executed.result.checks ?? []) comparison?.missing.splice(0);
      return executed;
    },
  },
  "same-tree": takingEdge("verify", "same", (run) => outcomeOf(run) === "changed"),
  recheck: {
    execute: (context, type, input, execution) =>
      execute(context, type, { ...input, ifMoved: "land" }, execution),
  },
  confirmation: takingEdge("confirm", "passed", () => true),
  "failed-confirmation": takingEdge("confirm", "passed", (run) => outcomeOf(run) === "failed"),
};
