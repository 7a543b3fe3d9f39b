import { pushApproval } from "../../../contract/runs.ts";
import type { AttentionItem } from "../../../contract/status.ts";
import {
  clip,
  dollars,
  duration,
  listed,
  listedCommands,
  oneLine,
  plural,
  quote,
} from "../../../contract/text.ts";
import type { CommandResult } from "../../../contract/workspace.ts";
import { failuresOnlyInWorktree, unusableChecks } from "../../../machines/run/baseline.ts";
import type { Stop } from "../../../machines/run/blockers.ts";
import { reasonForRemoving, waiversFor } from "../../../machines/run/failures.ts";
import { shownFailures } from "../../../machines/run/interventions.ts";
import { currentNode } from "../../../machines/run/progress.ts";
import { awaitsPushApproval } from "../../../machines/run/pull-request.ts";
import { isQueued } from "../../../machines/run/queue.ts";
import type { Run } from "../../../machines/run/run.ts";
import { exceededKinds, spentOf } from "../../../machines/run/spending.ts";
import { commonBrief } from "../../../machines/stages/stage-kind.ts";
import { testsForUser } from "../../../machines/stages/verify.ts";
import { describeFailedCheck, withOutput } from "./checks.ts";
import { itemIdOf } from "./item-id.ts";

type Description = Omit<AttentionItem, "severity">;

const describers: Record<Stop, (run: Run) => Description> = {
  commands,
  fault,
  setup,
  alreadyFailing,
  plan,
  approval,
  rounds,
  tree,
  tests,
  budget,
  paused,
  host,
};

/** What stops the run as a whole, with the reason and the way out. */
export function describeStop(run: Run, stop: Stop): AttentionItem {
  const isAsMeant = stop === "paused" || (stop === "host" && isQueued(run));
  const description = describers[stop](run);
  const id = itemIdOf(stop, subjectOf(run, stop, description.reason));
  return { id, ...description, severity: isAsMeant ? "info" : "critical" };
}

/** What an item's id is made from: all that an answer would decide. The reason alone is not enough: it is cut short, and may come again for other work. */
function subjectOf(run: Run, stop: Stop, reason: string): unknown {
  // The spending in its reason still rises while the last turns end.
  if (stop === "budget") return run.budget;
  if (stop === "commands" || stop === "paused" || stop === "host") return reason;
  const { stage, round, outcomes, change, plan } = run;
  return [reason, stage, round, outcomes, change?.tree, plan, waiversFor(shownFailures(run))];
}

/** Each budget that is used up, in words. */
export function exceededBudgets(run: Run): string[] {
  const spent = spentOf(run);
  const words = {
    usd: dollars,
    tokens: (count: number): string => plural(count, "token"),
    requests: (count: number): string => plural(count, "request"),
    time: duration,
  };
  return exceededKinds(run).map(
    (kind) => `${words[kind](spent[kind])} of ${words[kind](run.budget[kind] ?? 0)}`,
  );
}

function commands(run: Run): Description {
  const { unapproved, settings, inPlace } = run;
  const guarded = settings.guarded?.map(({ shown }) => shown) ?? [];
  const refused = unapproved.filter((each) => !guarded.includes(each));
  const asked = guarded.filter((each) => unapproved.includes(each) && each !== pushApproval.shown);
  // Nobody should approve what they were not shown, so nothing here is cut short.
  const shown = refused.map((command) => `\`${command}\``).join(", ");
  const reasons = [
    awaitsPushApproval(run) &&
      `The run is to push its change and open a pull request (${pushApproval.shown}), which only you can allow. Its follow-ups would push to the same branch.`,
    refused.length > 0 && `Your bash permission rules do not allow the run to execute ${shown}.`,
    asked.length > 0 &&
      `These settings in the project's file need your approval:\n${quote(asked.join("\n"))}`,
    inPlace &&
      settings.isolation !== "none" &&
      "\nWith that, the team edits your files directly, not a copy.",
  ];
  return {
    kind: "command_approval",
    reason: reasons.filter(Boolean).join(" "),
    suggestedAction: "approve",
    advice: "You can `approve` that for this run, or `waive` it to go without.",
  };
}

function fault({ id, fault, end, removal, landing }: Run): Description {
  const reason = fault ?? "";
  // A run that is over takes no intervention. Only its removal can have failed.
  if (end) {
    const command = `team-relay cleanup ${id}${removal?.force ? " --force" : ""}`;
    return {
      kind: "fault",
      reason,
      suggestedAction: "cleanup",
      advice: `Fix the cause, and run \`${command}\`.`,
    };
  }
  const orCancel = landing?.status === "applied" ? "`cancel` to leave your files as they are" : "`cancel`";
  return {
    kind: "fault",
    reason,
    suggestedAction: "retry",
    advice: `Fix the cause and \`retry\`, or ${orCancel}.`,
  };
}

function setup({ setupFailure }: Run): Description {
  const failures = setupFailure ? [setupFailure] : [];
  return {
    kind: "setup_failed",
    reason: `Setting up the worktree failed.${outsideCause(failures)} ${failures.map(withOutput).join("")}`,
    suggestedAction: "retry",
    advice: "Fix the cause, or correct `setup` or `carry` in the settings, and `retry`.",
  };
}

function alreadyFailing(run: Run): Description {
  const checks = unusableChecks(run);
  const onlyHere = checks
    .map((check) => ({ ...check, failures: failuresOnlyInWorktree(run, check) }))
    .filter(({ failures }) => failures.length > 0);
  if (onlyHere.length > 0) {
    return {
      kind: "already_failing",
      reason: `${listedCommands(onlyHere.map(({ command }) => command))} passes in your tree but fails in the run's worktree, which lacks your ignored files and whatever lies outside the repository.${outsideCause(onlyHere)} ${onlyHere.map(describeFailedCheck).join("\n")}`,
      suggestedAction: "waive",
      advice:
        "Set `setup` (commands that install what it needs) or `carry` (ignored files to copy), and `retry`. Or `waive` these failures.",
    };
  }
  return {
    kind: "already_failing",
    reason: `${listedCommands(checks.map(({ command }) => command))} fails before any change, in a way that gives nothing to compare a change with. ${checks.map(describeFailedCheck).join("\n")}`,
    suggestedAction: "waive",
    advice:
      "You can `waive` it, or `unblock` to have the team fix it. Or fix it, or correct `checks`, `setup` or `carry` in the settings, and `retry`.",
  };
}

function plan({ plan }: Run): Description {
  const { note = "", steps = [] } = plan ?? {};
  const lines = steps.map(({ title, instructions }, index) =>
    instructions === note ? "" : `${index + 1}. ${title}: ${oneLine(instructions, 600)}`,
  );
  return {
    kind: "plan_approval",
    reason: `The plan awaits your approval.\n${quote(clip([note, ...lines].filter(Boolean).join("\n"), 12_000))}`,
    suggestedAction: "approve",
    advice: "You can `approve` it. To send it back, `unblock` with a note.",
  };
}

function approval(run: Run): Description {
  const { stage } = currentNode(run);
  const { stages } = run.workflow;
  const before = stages[stages.findIndex(({ name }) => name === stage.name) - 1];
  const question = commonBrief(run, stage as { brief?: string }).passages?.map(({ text }) => text);
  const text = question?.join("") ?? run.results[before?.name ?? ""]?.text ?? "";
  const changes = run.change?.changes;
  const lines = [
    `The stage ${stage.name} awaits your approval.`,
    text.trim() && quote(clip(text.trim(), 12_000)),
    changes &&
      `The change to ${listed(changes.files.map(({ path }) => oneLine(path, 200))) || "no file"} is in ${changes.patchFile}`,
  ];
  return {
    kind: "approval",
    reason: lines.filter(Boolean).join("\n"),
    suggestedAction: "approve",
    advice: "You can `approve` it. To turn it down, `unblock` with a note.",
  };
}

function rounds(run: Run): Description {
  const { kind, stage } = currentNode(run);
  const {
    failedChecks = [],
    findings = [],
    conflict,
    inProject,
    userNote,
  } = kind.feedback?.(run, stage) ?? {};
  const failing =
    stage.kind === "run" ? `the command of the stage ${stage.name} still fails` : "the checks still fail";
  const left = [
    conflict && `the change conflicts with what has changed in ${listed(conflict.files)}.`,
    failedChecks.length > 0 &&
      `${inProject ? "the checks fail in your directory, so the change was taken out again" : failing}. ${failedChecks.map(describeFailedCheck).join("\n")}`,
    findings.length > 0 && `the reviewer still asks for changes.\n${quote(clip(findings.join("\n"), 2000))}`,
    `it is to go back once more.${userNote ? `\n${quote(clip(userNote, 2000))}` : ""}`,
  ].find(Boolean);
  const canWaive = failedChecks.some(({ failures }) => failures !== undefined);
  const ways = [
    "`extend` the run by more rounds",
    canWaive && "`waive` these failures",
    stage.kind === "check" && "correct `checks` or `setup` in the settings and `retry`",
  ];
  return {
    kind: "rounds_used",
    reason: `After ${plural(run.round, "round")} of rework (maxRounds), ${left}`,
    suggestedAction: "extend",
    advice: `You can ${ways.filter(Boolean).join(", ")}, or \`cancel\`.`,
  };
}

function tree({ comparison }: Run): Description {
  return {
    kind: "tree_changed",
    reason: `For the second time, files changed between the checks and the verdict: ${listed(comparison?.changedFiles ?? []) || "a later check rewrote them"}.`,
    suggestedAction: "retry",
    advice: "Stop what writes them, or have git ignore them, and `retry`.",
  };
}

function tests(run: Run): Description {
  const checks = testsForUser(run);
  const reasons = new Set(
    checks.flatMap(({ missing = [] }) => missing.flatMap((test) => reasonForRemoving(run, test) ?? [])),
  );
  const why =
    reasons.size > 0 ? `\nThe implementer's reason:\n${quote(clip([...reasons].join("\n"), 2000))}` : "";
  return {
    kind: "tests_changed",
    reason: `The change removes or alters tests in a way that only you can allow. ${checks.map(describeFailedCheck).join("\n")}${why}`,
    suggestedAction: "approve",
    advice: "You can `approve` that. To send it back, `unblock`, with a note if you like.",
  };
}

function budget(run: Run): Description {
  return {
    kind: "budget",
    reason: `The budget is used up: ${exceededBudgets(run).join(", ")}.`,
    suggestedAction: "extend",
    advice: "You can `extend` it, which adds another `budget`, or `cancel` the run.",
  };
}

function paused({ pause }: Run): Description {
  const advice = "`resume` goes on where it stopped.";
  return { kind: "paused", reason: pause?.reason ?? "", suggestedAction: "resume", advice };
}

function host(run: Run): Description {
  return {
    kind: "host_away",
    reason: isQueued(run) ? "No OpenCode is open for it." : "The OpenCode that ran it has closed.",
    suggestedAction: "reopen",
    advice: `Open OpenCode in the project, or run \`team-relay ${run.queue ? "queue run" : `resume ${run.id}`}\`.`,
  };
}

/** A dependency such as Cargo's `path`, Go's `replace` or npm's `file:` may lead out of the repository. */
function outsideCause(failures: CommandResult[]): string {
  const isMissing = /ENOENT|no such file|does not exist|cannot find/i;
  return failures.some(({ output }) => isMissing.test(output))
    ? ' If it needs a folder beside the repository, such as `../shared`, a worktree has none: use `isolation: "none"` for a new run.'
    : "";
}
