import { z } from "zod";
import type { Workflow } from "../../contract/workflows.ts";
import { mayStart, startJob, workspaceOf } from "../run/jobs.ts";
import type { StageKind } from "./stage-kind.ts";

/** The whole of a run that takes its parent's change out again. It has no worker, and runs no check. */
export const undoWorkflow: Workflow = { name: "undo", stages: [{ name: "undoing", kind: "undo" }] };

export const undo: StageKind = {
  summary: "Takes an earlier run's change out of the user's files.",
  activity: "The change is being taken out of the user's files.",
  options: z.object({}),
  outcomes: { undone: "next", refused: "fail" },

  rules: {
    undo: {
      isDue: (run) => !run.undoing && mayStart(run, "workspace.undo"),
      apply(run, stage, out) {
        startJob(run, out, "workspace.undo", { workspace: workspaceOf(run), runId: run.undoes ?? "" }, stage);
      },
    },
  },

  onResult: {
    "workspace.undo"(run, _, undoing) {
      run.undoing = undoing;
      // Its workspace holds no work, however it ends.
      run.removal = { force: true, result: null };
    },
  },

  outcome: ({ undoing }) => undoing?.status ?? null,
  failure: ({ undoing }) => ({ reason: undoing?.status === "refused" ? undoing.reason : "", account: "" }),
};
