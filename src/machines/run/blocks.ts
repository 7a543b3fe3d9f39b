import type { AttentionItem } from "../../contract/status.ts";
import { clip, listed, listedCommands, oneLine, plural, quote } from "../../contract/text.ts";
import type { CommandResult } from "../../contract/workspace.ts";
import { failedChecks, roundsAreUsed, treeKeepsChanging } from "./acceptance.ts";
import { planAwaitsApproval, startsFromRed, unexplainedCommands, unexplainedFailures } from "./planning.ts";
import type { Run } from "./run.ts";
import { exceededBudgets } from "./spending.ts";

type Block = Omit<AttentionItem, "severity">;

/** Everything that stops the run as a whole, each with its reason and the way out. */
export function blocksOf(run: Run): AttentionItem[] {
  const describers = [commands, fault, setup, alreadyFailing, plan, rounds, tree, budget, pause, host];
  return describers
    .flatMap((describe) => describe(run) ?? [])
    .map((block) => ({ ...block, severity: block.kind === "paused" ? "info" : "critical" }));
}

function commands({ unapproved, settings, inPlace }: Run): Block | undefined {
  if (unapproved.length === 0) return undefined;
  const guarded = settings.guarded?.map(({ shown }) => shown) ?? [];
  const refused = unapproved.filter((each) => !guarded.includes(each));
  const reasons = [
    refused.length > 0 &&
      `Your bash permission rules do not allow the run to execute ${listedCommands(refused)}.`,
    guarded.length > 0 &&
      `These settings in the project's file need your approval:\n${quote(guarded.join("\n"))}`,
  ];
  if (inPlace && settings.isolation !== "none")
    reasons.push("\nWith that, the team edits your files directly, not a copy.");
  return {
    kind: "command_approval",
    reason: reasons.filter(Boolean).join(" "),
    suggestedAction: "approve",
    advice: "A person can `approve` that for this run, or `waive` it to go without.",
  };
}

function fault(run: Run): Block | undefined {
  if (run.fault === null) return undefined;
  // A run that is over takes no intervention. Only its removal can have failed.
  if (run.end) {
    const command = `team-relay cleanup ${run.id}${run.removal?.force ? " --force" : ""}`;
    return {
      kind: "fault",
      reason: run.fault,
      suggestedAction: "cleanup",
      advice: `Fix the cause, and run \`${command}\`.`,
    };
  }
  return {
    kind: "fault",
    reason: run.fault,
    suggestedAction: "retry",
    advice: "Mend the cause and `retry`, or `cancel`.",
  };
}

function setup({ setupFailure }: Run): Block | undefined {
  if (!setupFailure) return undefined;
  return {
    kind: "setup_failed",
    reason: `Setting up the worktree failed.${outsideCause([setupFailure])} ${withOutput(setupFailure)}`,
    suggestedAction: "retry",
    advice:
      "Mend the cause and `retry`, or `cancel` and start again with other `setup`, `carry` or `isolation` settings.",
  };
}

function alreadyFailing(run: Run): Block | undefined {
  if (!startsFromRed(run)) return undefined;
  const failing = unexplainedCommands(run);
  const passInProject = (run.baseline?.inProject ?? []).filter(({ status }) => status === "passed");
  const outputs = unexplainedFailures(run).map(withOutput).join("\n");
  if (passInProject.length > 0) {
    return {
      kind: "already_failing",
      reason: `${listedCommands(passInProject.map(({ command }) => command))} passes in your tree but fails in the run's worktree, which lacks your ignored files and whatever lies outside the repository.${outsideCause(unexplainedFailures(run))} ${outputs}`,
      suggestedAction: "cancel",
      advice:
        '`cancel`, then set `setup` (commands that install what it needs), `carry` (ignored files to copy) or `isolation: "none"`. A person can also `waive` the check.',
    };
  }
  return {
    kind: "already_failing",
    reason: `${listedCommands(failing)} fails before any change, and the planner does not count mending it as part of the task. ${outputs}`,
    suggestedAction: "waive",
    advice:
      "A person can `waive` it. Or mend it and `retry`, or `unblock` to have the team mend it. If it passes for you, it needs a file that git ignores: `cancel`, then set `setup` or `carry`.",
  };
}

function plan(run: Run): Block | undefined {
  if (!run.plan || !planAwaitsApproval(run)) return undefined;
  const { note, steps } = run.plan;
  const lines = steps.map(({ title, instructions }, index) =>
    instructions === note ? "" : `${index + 1}. ${title}: ${oneLine(instructions, 600)}`,
  );
  return {
    kind: "plan_approval",
    reason: `The plan awaits your approval.\n${quote(clip([note, ...lines].filter(Boolean).join("\n"), 12_000))}`,
    suggestedAction: "approve",
    advice: "A person can `approve` it. To send it back, `unblock` with a note.",
  };
}

function rounds(run: Run): Block | undefined {
  if (!roundsAreUsed(run)) return undefined;
  const failed = failedChecks(run);
  const left =
    failed.length > 0
      ? `the checks still fail. ${failed.map(withOutput).join("\n")}`
      : `the reviewer still asks for changes.\n${quote(clip((run.review?.findings ?? []).join("\n"), 2000))}`;
  return {
    kind: "rounds_used",
    reason: `After ${plural(run.round, "round")} of rework (maxRounds), ${left}`,
    suggestedAction: "extend",
    advice: `A person can \`extend\` the run by more rounds${failed.length > 0 ? ", `waive` the check" : ""} or \`cancel\` it.`,
  };
}

function tree(run: Run): Block | undefined {
  if (!treeKeepsChanging(run)) return undefined;
  return {
    kind: "tree_changed",
    reason: `For the second time, files changed between the checks and the verdict: ${listed(run.comparison?.changedFiles ?? [])}.`,
    suggestedAction: "retry",
    advice: "Stop what writes them, or have git ignore them, and `retry`.",
  };
}

function budget(run: Run): Block | undefined {
  const exceeded = exceededBudgets(run);
  if (exceeded.length === 0) return undefined;
  return {
    kind: "budget",
    reason: `The budget is used up: ${exceeded.join(", ")}.`,
    suggestedAction: "extend",
    advice: "A person can `extend` it by as much again, or `cancel` the run.",
  };
}

function pause(run: Run): Block | undefined {
  if (!run.pause) return undefined;
  return {
    kind: "paused",
    reason: run.pause.reason,
    suggestedAction: "resume",
    advice: "`resume` goes on where it stopped.",
  };
}

function host(run: Run): Block | undefined {
  if (!run.hostAway) return undefined;
  return {
    kind: "host_away",
    reason: "The OpenCode that ran it has closed.",
    suggestedAction: "reopen",
    advice: `Open OpenCode in the project, or run \`team-relay resume ${run.id}\`.`,
  };
}

/** A dependency such as Cargo's `path`, Go's `replace` or npm's `file:` may lead out of the repository. */
function outsideCause(failures: CommandResult[]): string {
  const isMissing = /ENOENT|no such file|does not exist|cannot find/i;
  return failures.some(({ output }) => isMissing.test(output))
    ? ' If it needs a folder beside the repository, such as `../shared`, a worktree has none: use `isolation: "none"`.'
    : "";
}

function withOutput({ command, status, exitCode, output }: CommandResult): string {
  const ending = status === "timed_out" ? "timed out" : `exited with ${exitCode}`;
  return `${listedCommands([command])} ${ending}:\n${quote(output.trim().slice(-1200) || "(no output)")}`;
}
