import { execute } from "../../src/host/effects.ts";
import { charts } from "../../src/machines/charts.ts";

export interface Mutant {
  charts?: object;
  execute?: typeof execute;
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
  "same-tree": {
    charts: {
      run: charts.run.provide({
        guards: { treeIsTheCheckedOne: ({ context }) => context.comparison !== null },
      }),
    },
  },
};
