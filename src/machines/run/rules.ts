import { and, setup } from "xstate";
import type { Command, Stamped } from "../commands.ts";
import * as acceptance from "./acceptance.ts";
import * as announcements from "./announcements.ts";
import * as ending from "./ending.ts";
import * as interventions from "./interventions.ts";
import * as jobs from "./jobs.ts";
import * as planning from "./planning.ts";
import * as preparation from "./preparation.ts";
import type { Run, RunEvent, RunInput } from "./run.ts";
import * as seats from "./seats.ts";
import * as spending from "./spending.ts";
import * as steering from "./steering.ts";
import * as steps from "./steps.ts";
import * as workerReports from "./worker-reports.ts";

const guards = {
  ...jobs.guards,
  ...seats.guards,
  ...preparation.guards,
  ...planning.guards,
  ...steps.guards,
  ...acceptance.guards,
  ...spending.guards,
  ...interventions.guards,
  ...steering.guards,
};

const actions = {
  ...jobs.actions,
  ...seats.actions,
  ...preparation.actions,
  ...planning.actions,
  ...steps.actions,
  ...acceptance.actions,
  ...spending.actions,
  ...interventions.actions,
  ...steering.actions,
  ...workerReports.actions,
  ...announcements.actions,
  ...ending.actions,
};

/** Every guard and action that the run's chart may name. */
export const rules = setup({
  types: {} as { context: Run; events: Stamped<RunEvent>; input: RunInput; emitted: Command },
  guards,
  actions,
  delays: spending.delays,
});

type Guard = keyof typeof guards;
type Action = keyof typeof actions;

interface Transition {
  guard: Guard | ReturnType<typeof and<Run, Stamped<RunEvent>, Guard[]>>;
  actions: Action[];
}

/** An intervention on the run as a whole, by somebody who is permitted to make it. */
export function forRun(conditions: Guard[], action: Action): Transition {
  return { guard: and(["isPermitted", ...conditions]), actions: ["recordRunIntervention", action] };
}

/** An intervention on one worker, by somebody who is permitted to make it. */
export function forWorker(conditions: Guard[], action: Action): Transition {
  return { guard: and(["isPermitted", ...conditions]), actions: ["recordWorkerIntervention", action] };
}

/** The outcome of a job that may have been halted meanwhile, and then does not count. */
export function unlessHalted(...actions: Action[]): Transition[] {
  return [
    { guard: "isAwaited", actions },
    { guard: "wasHalted", actions: ["forgetJob"] },
  ];
}
