import { z } from "zod";
import { mayStart, startJob, workspaceOf } from "../run/jobs.ts";
import type { Run } from "../run/run.ts";
import type { StageKind } from "./stage-kind.ts";

/** The user's hooks have already run in the landing, so nothing here sends the work back. */
export const commit: StageKind = {
  summary: "Commits the applied change on the user's branch, if they asked for that.",
  activity: "The change is being committed.",
  options: z.object({}),
  outcomes: { finished: "next" },
  isLate: true,

  rules: {
    commit: {
      isDue: (run) => awaitsCommit(run) && mayStart(run, "workspace.commit"),
      apply(run, stage, out) {
        const input = { workspace: workspaceOf(run), timeoutMs: run.settings.checkTimeout };
        startJob(run, out, "workspace.commit", input, stage);
      },
    },
  },

  onResult: {
    "workspace.commit"(run, _, committing) {
      run.committing = committing;
    },
  },

  outcome: (run) => (awaitsCommit(run) ? null : "finished"),
};

/** Whether the change is in the user's files, and they asked for it as a commit. */
export function wantsCommit({ settings, landing, change }: Run): boolean {
  return settings.land === "commit" && landing?.status === "applied" && change?.changes.fileCount !== 0;
}

/** A user who has stopped the confirmation gets no commit. */
function awaitsCommit(run: Run): boolean {
  return wantsCommit(run) && !run.committing && run.stopping === null;
}
