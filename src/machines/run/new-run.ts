import { importedWork } from "./imported-work.ts";
import type { RunInput } from "./input.ts";
import { fingerprintOf } from "./new-settings.ts";
import type { Run } from "./run.ts";
import { landsLater } from "./run.ts";
import type { Slot } from "./slots.ts";

export function newRun({ at, parent, unhosted = false, ...input }: RunInput, slots: Slot[]): Run {
  return {
    ...input,
    plan: null,
    steps: [],
    edited: false,
    revision: 0,
    results: {},
    baseline: null,
    fixes: [],
    waivers: [],
    skipped: [],
    testsSentBack: [],
    removedTests: [],
    ...(parent && {
      ...parent.accepted,
      parent: { id: parent.id, workspace: parent.workspace, inFiles: parent.inFiles },
    }),
    ...(input.imports && importedWork(input.imports, input.workflow)),
    commandsAsRead: fingerprintOf(input.settings),
    serial: 0,
    startedAt: at,
    end: null,
    workspace: null,
    workspaceIsStale: false,
    jobs: [],
    // A later landing seldom needs a worker, so it hires none ahead of the work.
    slots: slots.map((slot) => ({ ...slot, staffed: landsLater({ ...input, parent }) })),
    members: [],
    stage: null,
    round: 0,
    maxRounds: input.settings.maxRounds,
    feedback: null,
    change: null,
    answer: null,
    askedAboutFailing: false,
    findings: [],
    comparison: null,
    treeChanges: [],
    moves: 0,
    landing: null,
    confirmation: null,
    stopping: null,
    removal: null,
    setupFailure: null,
    fault: null,
    hostAway: unhosted,
    pause: null,
    suspended: false,
    budget: input.settings.budget,
    clock: { activeMs: 0, since: at },
    managerMoves: 0,
    managerWakes: 0,
    interventions: [],
    announced: [],
  };
}
