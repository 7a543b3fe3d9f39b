import { z } from "zod";
import type { CheckResult } from "../../contract/checks.ts";
import { landsInFiles } from "../../contract/landing.ts";
import { checkCommandsOf } from "../run/baseline.ts";
import { commitMessageOf } from "../run/commit-message.ts";
import { failedChecks, failuresIn, isWaived } from "../run/failures.ts";
import { mayStart, startJob, workspaceOf } from "../run/jobs.ts";
import { checksOnChange } from "../run/judgements.ts";
import { type Run, resultOf } from "../run/run.ts";
import type { StageKind } from "./stage-kind.ts";

export const confirm: StageKind = {
  summary: "Runs the checks in the user's own directory, and takes the change out if it broke them.",
  activity: "The checks are running in the user's directory.",
  options: z.object({}),
  outcomes: { passed: "next", failed: "back", waived: "next" },
  isLate: true,

  rules: {
    confirm: {
      isDue: (run) => run.confirmation === null && mayStart(run, "workspace.confirm"),
      apply(run, stage, out) {
        const { checks } = confirmationPlan(run);
        const input = { workspace: workspaceOf(run), checks, timeoutMs: run.settings.checkTimeout };
        startJob(
          run,
          out,
          "workspace.confirm",
          { ...input, known: knownFailures(run), message: commitMessageOf(run) },
          stage,
        );
      },
    },
  },

  onResult: {
    "workspace.confirm"(run, stage, confirmation) {
      run.confirmation = confirmation;
      resultOf(run, stage).tree = run.change?.tree ?? null;
      if (confirmation.status === "taken_out") Object.assign(run, { landing: null, needsCheck: true });
      if (confirmation.status === "withdrawn") run.landing = confirmation.landing ?? null;
      if (confirmation.base) workspaceOf(run).base = confirmation.base;
    },
  },

  outcome(run) {
    const { confirmation, landing } = run;
    if (confirmation?.status === "taken_out") {
      const isExcused = run.waivers.length > 0 && failedChecks(run, confirmation.checks).length === 0;
      return isExcused ? "waived" : "failed";
    }
    const isLeftOut = landing?.status !== "applied" || confirmationPlan(run).checks.length === 0;
    return confirmation !== null || isLeftOut ? "passed" : null;
  },

  feedback: (run) => ({ failedChecks: failedChecks(run, run.confirmation?.checks), inProject: true }),
};

/** The checks that run in the user's directory, and those that are left out because they rewrite tracked files. */
export function confirmationPlan(run: Run): { checks: string[]; leftOut: CheckResult[] } {
  const { settings, workspace, change } = run;
  const applies = settings.confirm && landsInFiles(settings.land) && workspace?.mode === "worktree";
  // Until the user has installed the new dependencies, the checks would fail through no fault of the change.
  if (!applies || !change?.changes.fileCount || change.changes.install?.length)
    return { checks: [], leftOut: [] };
  const commands = checkCommandsOf(run);
  const seen = [...checksOnChange(run), ...(run.baseline?.checks ?? [])];
  const leftOut = commands.flatMap(
    (wanted) => seen.find(({ command, rewrote }) => command === wanted && rewrote?.length) ?? [],
  );
  return { checks: commands.filter((each) => !leftOut.some(({ command }) => command === each)), leftOut };
}

/** Failures that say nothing of the change. Old ones count only while the worktree still has them too. */
function knownFailures(run: Run): string[] {
  const inProject = (run.baseline?.inProject ?? []).flatMap(failuresIn).map(({ name }) => name);
  const inWorktree = checksOnChange(run).flatMap((check) => [
    ...failuresIn(check)
      .map(({ name }) => name)
      .filter((name) => inProject.includes(name) || isWaived(run, check.command, name)),
    ...(check.comparison?.flaky ?? []),
  ]);
  const waived = run.waivers.map(({ name }) => name);
  return [...new Set([...inWorktree, ...waived])];
}
