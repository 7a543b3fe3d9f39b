import type { FailedCheck } from "../../contract/briefs.ts";
import type { Action } from "../../contract/interventions.ts";
import type { AttentionItem } from "../../contract/status.ts";
import { listedCommands, quote } from "../../contract/text.ts";
import { shownFailures } from "../../machines/run/interventions.ts";
import type { Run } from "../../machines/run/run.ts";
import { memberOf } from "../../machines/run/slots.ts";
import type { RunProgress } from "../../machines/task/task.ts";
import { adviceFor } from "../runs/view/advice.ts";
import { listedTests } from "../runs/view/checks.ts";

// What holds a run up, as it concerns the caller that started it: the task's phase, and what a message would do.

type Meaning = Pick<RunProgress, "phase" | "text" | "answer" | "failure">;

/** These quote a command, its output, the host or a user, so the caller gets other words. */
const inOtherWords: Partial<Record<AttentionItem["kind"], string>> = {
  permission: "A worker waits for a permission that only a user can grant, in OpenCode.",
  command_approval: "The project's checks, its settings or a push wait for a user's approval.",
  setup_failed: "Setting up the worktree failed.",
  already_failing: "A check fails before any change, and no change can be judged against it.",
  rounds_used: "The rounds of rework are used up. A user can grant more.",
  approval: "A stage waits for the user's approval.",
  tests_changed: "The change removes or alters tests, and waits for the user's decision.",
  fault: "OpenCode could not carry out a step of the run.",
  stuck: "A worker is stuck.",
  taken_over: "A user has taken a worker's session over. The task goes on when they hand it back.",
  paused: "The work is paused.",
  host_away: "The project's OpenCode is closed. The run goes on when OpenCode opens the project.",
};

const answers: Partial<Record<AttentionItem["kind"], [action: Action, how: string]>> = {
  blocker: ["unblock", "Your next message is the answer."],
  question: ["unblock", "Your next message is the answer."],
  stuck: ["unblock", "Your next message goes to it as advice."],
  plan_approval: ["approve", 'Answer "approve", or say what to change.'],
  already_failing: ["unblock", "Send a message to have the team fix it too."],
  provider_failure: ["retry", "Send a message to try again."],
  setup_failed: ["retry", "Send a message to try again."],
  fault: ["retry", "Send a message to try again."],
  tree_changed: ["retry", "Send a message to try again."],
  worker_canceled: ["reassign", "Send a message to give it to a fresh worker."],
};

/** The phase in which the caller can do the most comes first. */
const phases = ["asking", "held", "awaitingPerson", "working"];

/** The one attention item of which the caller is told, if there is any. */
export function attentionForCaller(run: Run): Meaning | undefined {
  const items = adviceFor(run).attentionItems;
  // With the whole run stopped, an answer to one worker would lead nowhere.
  const stop = items.find(
    ({ kind, targetAlias }) => kind === "host_away" || (kind === "paused" && !targetAlias),
  );
  return (stop ? [stop] : items)
    .map((item) => ({ ...meaningOf(run, item), failure: failureBehind(run, item) }))
    .sort((a, b) => phases.indexOf(a.phase) - phases.indexOf(b.phase))[0];
}

function failureBehind(run: Run, { targetAlias }: AttentionItem): Meaning["failure"] {
  const trouble = memberOf(run, targetAlias)?.trouble;
  return trouble && "failure" in trouble ? trouble.failure : undefined;
}

function wordsFor(run: Run, { kind, reason, targetAlias }: AttentionItem): string {
  const trouble = memberOf(run, targetAlias)?.trouble;
  if (kind === "question" && trouble?.kind === "waiting")
    return `${targetAlias} asks:\n${quote(trouble.what)}`;
  const isAboutChecks = kind === "already_failing" || kind === "rounds_used" || kind === "tests_changed";
  return `${inOtherWords[kind] ?? reason}${isAboutChecks ? failingTests(shownFailures(run)) : ""}`;
}

/** Lines to add to a status. They hold only names: what a check printed stays on this machine. */
export function failingTests(checks: readonly FailedCheck[] = []): string {
  const lines = checks.map(({ command, failures = [], missing = [], unproven = [] }) => {
    // A check whose tests could not be read has one failure, which is named after it.
    const failing = [...failures, ...unproven].filter(({ name }) => name !== command);
    const names = [
      failing.length > 0 && `Failing: ${listedTests(failing)}.`,
      missing.length > 0 && `No longer run as they were: ${listedTests(missing)}.`,
    ].filter(Boolean);
    return `\n${listedCommands([command])} does not pass. ${names.join(" ")}`.trimEnd();
  });
  return lines.join("");
}

function meaningOf(run: Run, item: AttentionItem): Meaning {
  const { kind, targetAlias, suggestedAction } = item;
  const text = wordsFor(run, item);
  if (suggestedAction === "wait" || kind === "stalled" || kind === "host_away")
    return { phase: "working", text };
  if (kind === "paused") {
    const by = targetAlias ? memberOf(run, targetAlias)?.pausedBy : run.pause?.by;
    return by === "peer"
      ? {
          phase: "held",
          text: `${text} Send a message to resume it.`,
          answer: { action: "resume", targetAlias },
        }
      : { phase: "held", text: `${text} It goes on when a user resumes it.` };
  }
  if (kind === "taken_over") return { phase: "held", text };
  const [action, how] = answers[kind] ?? [];
  if (action) return { phase: "asking", text: `${text}\n\n${how}`, answer: { action, targetAlias } };
  return {
    phase: "awaitingPerson",
    text: kind in inOtherWords ? text : `${text}\n\nOnly a user can settle this.`,
  };
}
