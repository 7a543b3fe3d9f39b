import { inboxChart } from "./inbox/chart.ts";
import { runChart } from "./run/chart.ts";
import { taskChart } from "./task/chart.ts";
import { workerChart } from "./worker/chart.ts";

/** Every statechart, under the name that its actors are stored with. */
export const charts = { run: runChart, worker: workerChart, inbox: inboxChart, task: taskChart } as const;

export type ChartName = keyof typeof charts;
