import type { AnyStateMachine } from "xstate";
import type { Workflow } from "../contract/workflows.ts";
import { inboxChart } from "./inbox/chart.ts";
import { taskChart } from "./task/chart.ts";
import { workerChart } from "./worker/chart.ts";
import { compile } from "./workflow/compile.ts";

/** A run's chart is compiled from the workflow in its input, which its context keeps. */
function runChart({ workflow }: { workflow: Workflow }): AnyStateMachine {
  return compile(workflow);
}

/** Every statechart, under the name that its actors are stored with. */
export const charts = { run: runChart, worker: workerChart, inbox: inboxChart, task: taskChart } as const;

export type ChartName = keyof typeof charts;
