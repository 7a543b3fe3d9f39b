import { calmScenario, type Scenario } from "./scenario.ts";
import { workflowFrom } from "./workflows.ts";

export const oneRun: Scenario = { ...calmScenario(), steps: 1, messages: 0, tasks: 0 };

/** Scenarios in which nothing is left to chance but the timing, each with the states that it leads through. */
export const swept: Record<string, { scenario: Scenario; states: string[] }> = {
  "a parallel run with rooms and tasks": {
    scenario: calmScenario(),
    states: ["ready", "progress.planning", "progress.implementing", "progress.checking", "done.reviewing"],
  },
  "a moved tree, a failed confirmation and a later landing": {
    scenario: {
      ...oneRun,
      maxRounds: 1,
      userActions: [
        ["workspace.land", 1, "adds a caller"],
        ["workspace.confirm", 1, "adds an ignored file"],
        ["workspace.land", 3, "switches branch"],
        ["workspace.open", 2, "edits the same file"],
      ],
    },
    states: ["done.verifying", "done.landing", "done.confirming", "blocker.rounds", "final-acceptance-pass"],
  },
  "a test that comes first, and candidates": {
    scenario: {
      ...oneRun,
      workflow: workflowFrom({
        reproducing: { kind: "reproduce" },
        building: { kind: "implement", candidates: 2 },
        selecting: { kind: "select" },
        checking: { kind: "check" },
      }),
      mishaps: ["model: a test that passes"],
    },
    states: ["progress.reproducing", "progress.building", "progress.selecting"],
  },
  "a workflow with no check of its own": {
    scenario: {
      ...oneRun,
      workflow: workflowFrom({
        building: { kind: "implement" },
        formatting: { kind: "run", command: "format" },
        explaining: { kind: "ask" },
        auditing: { kind: "review", roles: ["reviewer", "security"] },
        signing: { kind: "approve" },
      }),
      mishaps: ["model: removes a test"],
      userActions: [["workspace.land", 1, "adds a file"]],
    },
    states: [
      "progress.formatting",
      "progress.explaining",
      "done.auditing",
      "blocker.approval",
      "progress.rechecking",
      "blocker.tests",
    ],
  },
};
