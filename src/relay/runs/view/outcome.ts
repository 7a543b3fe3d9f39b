import { isDelivered, type Landing } from "../../../contract/landing.ts";
import { WORKTREES_KEPT_DAYS } from "../../../contract/limits.ts";
import { notAppliedHeadline } from "../../../contract/report.ts";
import type { Outcome } from "../../../contract/status.ts";
import { listed, listedCommands, oneLine, titleOf } from "../../../contract/text.ts";
import type { Run } from "../../../machines/run/run.ts";
import { wantsCommit } from "../../../machines/stages/commit.ts";
import { describeFailedCheck } from "./checks.ts";
import { describeCommit, describeUndo, describeUndoing } from "./commit.ts";
import { describePush } from "./pull-request.ts";

// How a run ended, and where its work is.

/** Undefined while the run goes on. */
export function outcomeOf(run: Run): Outcome | undefined {
  const { end, landing, laterLanding, undo, undoes, committing, answer, edited, change } = run;
  if (end?.outcome !== "accepted") return end?.outcome;
  if (undoes || undo?.status === "undone") return "undone";
  const later = laterLanding?.status;
  if (later === "applied" || later === "committed" || later === "on_branch") return later;
  if (wantsCommit(run)) return committing?.status ?? "not_committed";
  if (landing && !isDelivered(landing)) return "not_applied";
  if (landing?.status === "on_branch") return "on_branch";
  if (!edited) return answer === null ? "unchanged" : "answered";
  if (change?.changes.fileCount === 0) return "unchanged";
  return run.settings.patchOnly ? "as_patch" : "applied";
}

/** Continues the sentence "The run …". */
export function howItEnded(run: Run): string {
  const outcome = outcomeOf(run);
  if (outcome === "not_applied") return "passed, but its change was not applied";
  if (outcome === "not_committed") return "passed, but its change was not committed";
  if (outcome === "undone") return run.undoes ? "has finished" : "was accepted, and then undone";
  if (outcome === "failed" || outcome === "answered") return outcome;
  return `was ${run.end?.outcome}`;
}

export function headlineOf(run: Run): string {
  return outcomeOf(run) === "not_applied"
    ? notAppliedHeadline(run.id, run.task, { needsPush: run.settings.land === "pr" })
    : `Team run ${run.id} ${howItEnded(run)}: ${titleOf(run.task, 100)}`;
}

/** What the user must do before the change works for them. */
export function installFirst(run: Run): string {
  const commands = run.landing?.status === "applied" ? (run.change?.changes.install ?? []) : [];
  return commands.length > 0
    ? `Run ${listedCommands(commands)} first: the change alters the dependencies.`
    : "";
}

export function describeLocation(run: Run): string[] {
  const { id, workspace, landing, laterLanding, removal } = run;
  if (run.undoing) return describeUndoing(run);
  if (laterLanding || run.undo) return [describeSequel(run)];
  if (workspace?.takeCommand && run.edited && landing?.status !== "applied" && removal?.force)
    return ["Its change was not applied, and a cleanup with force has dropped it."];
  if (outcomeOf(run) === "as_patch")
    return [
      `Only the patch was asked for, so the project is untouched. \`team-relay land ${id}\` applies it.`,
    ];
  if (landing) return describeLanding(run, landing);
  if (!workspace || !run.edited)
    return outcomeOf(run) === "answered" ? [] : ["Nothing was changed.", ...cleanup(run)];
  if (workspace.takeCommand) {
    const hasMerged = run.steps.some(({ state, unchanged }) => state === "merged" && !unchanged);
    return [
      `${whyNotInTree(run)} \`team-relay cleanup ${id}\` removes the worktrees, and says how to take any work that is in them. Otherwise they go within ${WORKTREES_KEPT_DAYS} days, and that work is saved.`,
      `To go on from its work: \`/team-follow ${id} <task>\`, or \`team-relay follow ${id} <task>\`.`,
      hasMerged ? `To take what was merged so far: ${workspace.takeCommand}` : "",
    ];
  }
  return [
    workspace.branch
      ? `Your tree is untouched. What was merged so far is on the branch ${workspace.branch}; \`team-relay cleanup ${id}\` removes the worktrees.`
      : "Any edits made so far are in your working tree.",
  ];
}

function whyNotInTree({ confirmation }: Run): string {
  if (confirmation?.status === "taken_out")
    return "The change broke the checks in your directory, and was taken out again.";
  return confirmation?.status === "withdrawn"
    ? "The change was not confirmed yet, and was taken out of your files again."
    : "Your tree is untouched.";
}

/** What a later run is doing or has done with this one's change. Empty if there is none. */
export function describeSequel(run: Run): string {
  const { undo, laterLanding } = run;
  if (undo && laterLanding?.status !== "going") return describeUndo(run, undo);
  return laterLanding ? describeLaterLanding(laterLanding) : "";
}

function describeLaterLanding({ id, status }: NonNullable<Run["laterLanding"]>): string {
  if (status === "committed") return `${id} has since committed its change.`;
  if (status === "going") return `${id} is landing its change.`;
  if (status === "applied") return `${id} has since applied its change to your files.`;
  if (status === "on_branch")
    return `${id} has since handed its change over. \`team-relay status ${id}\` says where.`;
  return `${id} has its change now, and could not deliver it either. \`team-relay land ${id}\` tries again.`;
}

/** Where the work of a stopped run is, once its worktrees are gone. */
export function savedWork({ removal }: Run): string[] {
  const { takeCommand, leftOut } = removal?.result ?? {};
  return [
    leftOut ? `What workers stashed, or wrote to files that do not land, is in ${leftOut}.` : "",
    takeCommand ? `To take its work: ${takeCommand}` : "",
  ].filter(Boolean);
}

export function inPlaceNotes({ workspace, settings, edited }: Run): string[] {
  if (workspace?.mode !== "in-place") return [];
  return [
    workspace.whyInPlace ?? "",
    workspace.recoveryRef && edited
      ? `The tree as it was before the run is saved as ${workspace.recoveryRef}.`
      : "",
    settings.land === "branch"
      ? 'A run that works in place has no branch, so "land": "branch" did not apply.'
      : "",
  ];
}

function cleanup({ id, workspace, removal }: Run): string[] {
  return workspace?.mode === "worktree" && !removal
    ? [`\`team-relay cleanup ${id}\` removes the worktrees.`]
    : [];
}

function passedBut({ settings, confirmation }: Run): string {
  // A pull request was never meant for the user's files.
  if (settings.land === "pr") return "It passed.";
  return `It passed, but ${confirmation ? "was taken out of your files again" : "your tree was left untouched"}.`;
}

function describeLanding(run: Run, landing: Landing): string[] {
  const { id, change, movedFiles = [] } = run;
  const files = (names: string[]): string => listed(names.map((name) => oneLine(name, 200)));
  const waiting =
    "branch" in landing && landing.branch ? ` The change is on the branch ${landing.branch}.` : "";
  switch (landing.status) {
    case "on_branch":
      if (landing.pushed) return describePush(run, landing.pushed);
      return [`The change is on the branch ${landing.branch}. To take it: ${landing.command}`];
    case "collided":
      return [
        `It passed, but collides with your own edits to ${files(landing.files)}, so your tree was left untouched.${waiting}`,
        `\`team-relay land ${id}\` brings it up to date, checks it and lands it. To merge it by hand: ${landing.command}`,
      ];
    case "postponed":
      return [
        `${passedBut(run)} ${landing.reason}${waiting}`,
        `When you are ready, \`team-relay land ${id}\` brings it up to date, checks it and lands it.`,
      ];
    case "withheld":
      return [
        landing.checks
          ? `No branch was made: the change passes only with your uncommitted work (${files(landing.files)}), which a branch would lack. ${landing.checks.map((check) => describeFailedCheck({ ...check, failures: check.comparison?.newFailures })).join("\n")}`
          : `No branch was made: the change to ${files(landing.files)} builds on files that are uncommitted or in a submodule, and a branch must hold only the team's work.`,
        `Your tree is untouched. Commit that work and run \`team-relay land ${id}\`, or put the change in your files with \`team-relay land ${id} --as apply\`. To merge it by hand: ${landing.command}`,
      ];
    case "applied":
      return [
        change?.changes.fileCount === 0 ? "" : describeCommit(run),
        run.hookRewrites ? "Your commit hooks rewrote some of it, and that was checked again." : "",
        movedFiles.length > 0 ? `It was merged with what had changed meanwhile in ${files(movedFiles)}.` : "",
        landing.deleted
          ? `It deleted ${files(landing.deleted.files)}, which you had not committed. Copies are in ${landing.deleted.savedIn}`
          : "",
      ];
  }
}
