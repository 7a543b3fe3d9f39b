import { z } from "zod";
import type { CheckResult } from "../../contract/checks.ts";
import { list } from "../../contract/settings/values.ts";
import { commandsOf } from "../run/baseline.ts";
import { failedChecks, failuresIn } from "../run/failures.ts";
import { checkTerms, isRunning, mayStart, startJob, workspaceOf } from "../run/jobs.ts";
import { verdictsOnChange } from "../run/judgements.ts";
import { isPrepared, judgingBaseline, preparing } from "../run/preparation.ts";
import { beginRevision, resultOf } from "../run/run.ts";
import { commandOption, type StageKind } from "./stage-kind.ts";

const options = z.object({
  commands: list(commandOption)
    .refine((commands) => commands.length > 0, "must name a command, or be left out")
    .optional()
    .describe("Shell commands to run in place of the project's checks."),
});

export const check: StageKind<z.infer<typeof options>> = {
  summary: "Runs the project's checks, or its own commands.",
  activity: "The checks are running.",
  options,
  outcomes: { passed: "next", failed: "back" },
  commands: ({ commands = [] }) => commands,
  judges: ({ commands }) => commands?.map((command) => `the command ${command}`) ?? ["the project's checks"],
  stillHolds: (run, { tree }) => tree !== null && tree === run.change?.tree,

  rules: {
    ...preparing,
    ...judgingBaseline,
    runChecks: {
      isDue: (run) => isPrepared(run) && mayStart(run, "checks.run") && !isRunning(run, "tree.compare"),
      apply(run, stage, out) {
        const workspace = workspaceOf(run);
        const input = { workspace, checks: commandsOf(run, stage), ...checkTerms(run) };
        // The checks restore the reviewers' worktree, which would hide that a verdict was on other files.
        if (run.change && verdictsOnChange(run).length > 0 && resultOf(run, stage).tree === null)
          startJob(run, out, "tree.compare", { workspace, tree: run.change.tree }, stage);
        else startJob(run, out, "checks.run", input, stage);
      },
    },
  },

  onResult: {
    "tree.compare"(run, stage, { tree, changedFiles }) {
      resultOf(run, stage).tree = tree;
      if (tree === run.change?.tree) return;
      beginRevision(run);
      run.changedUnderReview = changedFiles;
    },
    "checks.run"(run, stage, { tree, changes, checks, evidence }) {
      // No verdict so far has seen what the check regenerated. After a clean merge, that follows from the user's edits.
      if (run.change && run.change.tree !== tree && run.moves === 0) run.revision += 1;
      run.change = { tree, changes };
      // A check that regenerates a file has changed the tree, even if no worker has.
      run.edited ||= changes.fileCount > 0;
      Object.assign(resultOf(run, stage), { tree, checks, evidence, text: checks.map(summarize).join("\n") });
    },
  },

  outcome(run, stage) {
    const { checks } = resultOf(run, stage);
    return checks && (failedChecks(run, checks).length > 0 ? "failed" : "passed");
  },

  leave(run, stage, outcome) {
    const failed = outcome === "failed" && !run.edited ? failedChecks(run, resultOf(run, stage).checks) : [];
    run.fixes.push(...failed.map(({ command }) => command));
  },

  feedback: (run, stage) => ({
    failedChecks: failedChecks(run, resultOf(run, stage).checks),
    leftOut: run.change?.changes.leftOut,
    ...(run.moves > 0 && { movedFiles: run.movedFiles }),
  }),
};

function summarize(result: CheckResult): string {
  const failing = result.tests ? failuresIn(result).map(({ name }) => `- ${name}`) : [];
  return [`${result.command}: ${result.status.replace("_", " ")}`, ...failing].join("\n");
}
