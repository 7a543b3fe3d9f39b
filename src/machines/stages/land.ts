import { z } from "zod";
import type { FailedCheck } from "../../contract/briefs.ts";
import { landsInFiles } from "../../contract/landing.ts";
import { checkCommandsOf } from "../run/baseline.ts";
import { commitMessageOf } from "../run/commit-message.ts";
import { failedChecks, isWaived } from "../run/failures.ts";
import { commandTerms, mayStart, startJob, workspaceOf } from "../run/jobs.ts";
import { checksOnChange, hasPassedChecks } from "../run/judgements.ts";
import { resolvesCollisions } from "../run/later-landing.ts";
import { continuedBranch, proposalOf } from "../run/pull-request.ts";
import { beginRevision, type Run, resultOf } from "../run/run.ts";
import { confirmationPlan } from "./confirm.ts";
import type { StageKind } from "./stage-kind.ts";

/** After this many rechecks a clean merge is left to the confirmation, so that a user who keeps typing does not starve it. */
export const MAX_RECHECKS = 2;

/** Where no confirmation would run all the checks, the change waits for the user after this many. */
export const MAX_RECHECKS_UNCONFIRMED = 6;

/** A hook that rewrites the files every time, as with a date, must not keep the checks and the review going for ever. */
const MAX_HOOK_REWRITES = 2;

export const land: StageKind = {
  summary: "Delivers the change, unless the user's tree has moved under it.",
  activity: "The change is landing.",
  options: z.object({}),
  outcomes: { landed: "next", moved: "next", conflicted: "back", refused: "back", "not applied": "end" },
  isLate: true,

  begin(run, stage) {
    run.landing = null;
    run.confirmation = null;
    if (run.needsCheck && !hasPassedChecks(run)) resultOf(run, stage).outcome = "moved";
    else if (run.settings.patchOnly) resultOf(run, stage).outcome = "landed";
  },

  rules: {
    land: {
      isDue: (run) => mayStart(run, "workspace.land"),
      apply(run, stage, out) {
        const hasImplementer = run.slots.some(({ handIn }) => handIn === "work");
        startJob(
          run,
          out,
          "workspace.land",
          {
            workspace: workspaceOf(run),
            mode: run.settings.land,
            ifMoved: ifMoved(run),
            hindered: hinderedChecks(run),
            ifCollided: resolvesCollisions(run) && hasImplementer ? "resolve" : "hand_over",
            confirms: confirmationPlan(run).checks.length > 0,
            message: commitMessageOf(run),
            takesRewrites: (run.hookRewrites ?? 0) < MAX_HOOK_REWRITES,
            ...(run.settings.land === "pr" && {
              pullRequest: {
                proposal: proposalOf(run),
                continues: continuedBranch(run),
                ...(run.origin === "forge" && { isAutomatic: true }),
              },
            }),
            checks: {
              checks: checkCommandsOf(run),
              ...commandTerms(run),
              waived: run.waivers.map(({ name }) => name),
            },
          },
          stage,
        );
      },
    },
  },

  onResult: {
    "workspace.land"(run, stage, landing) {
      const result = resultOf(run, stage);
      result.tree = run.change?.tree ?? null;
      if (landing.status === "refused") {
        Object.assign(run, { hookRefusal: landing.check, hookRewrites: 0 });
        result.outcome = "refused";
        return;
      }
      if (landing.status === "rewritten") {
        beginRevision(run);
        Object.assign(run, { needsCheck: true, hookRewrites: (run.hookRewrites ?? 0) + 1 });
        result.outcome = "moved";
        return;
      }
      if (landing.status !== "moved" && landing.status !== "conflict") {
        run.landing = landing;
        result.outcome =
          landing.status === "applied" || landing.status === "on_branch" ? "landed" : "not applied";
        return;
      }
      workspaceOf(run).base = landing.base;
      run.change = null;
      run.moves += 1;
      run.needsCheck = true;
      result.outcome = landing.status === "moved" ? "moved" : "conflicted";
      if (landing.status === "moved")
        run.movedFiles = [...new Set([...(run.movedFiles ?? []), ...landing.files])];
      else
        run.feedback = {
          failedChecks: [],
          findings: [],
          conflict: { files: landing.files, runs: landing.runs },
        };
    },
  },

  outcome(run, stage) {
    const outcome = run.edited ? resultOf(run, stage).outcome : "landed";
    // The user has waived the hook, so the landing begins again.
    return outcome === "refused" && refusals(run).length === 0 ? "moved" : outcome;
  },

  feedback: (run, stage) =>
    resultOf(run, stage).outcome === "refused"
      ? { failedChecks: refusals(run), inHook: true }
      : (run.feedback ?? {}),
};

function ifMoved(run: Run): "update" | "land" | "postpone" {
  if (run.moves < MAX_RECHECKS) return "update";
  // A branch is checked on its own files.
  const isCheckedLater =
    !landsInFiles(run.settings.land) || confirmationPlan(run).checks.length === checkCommandsOf(run).length;
  if (isCheckedLater) return "land";
  return run.moves < MAX_RECHECKS_UNCONFIRMED ? "update" : "postpone";
}

/** The checks that said nothing of the merged files, because they cannot run on the user's files at all. */
function hinderedChecks(run: Run): string[] {
  return checksOnChange(run).flatMap(({ command, failsAlike }) =>
    failsAlike && !isWaived(run, command, command) ? command : [],
  );
}

function refusals(run: Run): FailedCheck[] {
  return failedChecks(run, run.hookRefusal && [run.hookRefusal]);
}
