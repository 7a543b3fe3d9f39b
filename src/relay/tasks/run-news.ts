import type { AttentionItem } from "../../contract/status.ts";
import { quote } from "../../contract/text.ts";
import { adviceFor } from "../../machines/run/advice.ts";
import type { Run } from "../../machines/run/run.ts";
import type { RunNews } from "../../machines/task/task.ts";
import { dotted } from "../engine/snapshots.ts";
import type { RunSnapshot } from "../teams/actors.ts";
import { withoutPaths } from "./without-paths.ts";

// A run in words for the caller that started it. What is not written here does not reach the caller.

type Meaning = Pick<RunNews, "phase" | "answer"> & { text: string };

/** These quote a command, its output, the host or a person, so the caller gets other words. */
const inOtherWords: Partial<Record<AttentionItem["kind"], string>> = {
  permission: "A worker waits for a permission that only a person can grant, in OpenCode.",
  command_approval: "The project's checks wait for a person's approval.",
  setup_failed: "Setting up the worktree failed.",
  already_failing:
    "A check fails before any change, and the planner does not count mending it as part of the task.",
  rounds_used: "The rounds of rework are used up. A person can grant more.",
  fault: "OpenCode could not carry out a step of the run.",
  stuck: "A worker is stuck.",
  taken_over: "A person has taken a worker's session over. The task goes on when they hand it back.",
  paused: "The work is paused.",
  host_away: "The project's OpenCode is closed. The run goes on when OpenCode opens the project.",
};

const answers: Partial<
  Record<AttentionItem["kind"], [action: NonNullable<RunNews["answer"]>["action"], how: string]>
> = {
  blocker: ["unblock", "Your next message is the answer."],
  question: ["unblock", "Your next message is the answer."],
  stuck: ["unblock", "Your next message goes to it as advice."],
  plan_approval: ["approve", 'Answer "approve", or say what to change.'],
  already_failing: ["unblock", "Send a message to have the team mend it too."],
  provider_failure: ["retry", "Send a message to try again."],
  setup_failed: ["retry", "Send a message to try again."],
  fault: ["retry", "Send a message to try again."],
  tree_changed: ["retry", "Send a message to try again."],
  worker_canceled: ["reassign", "Send a message to give it to a fresh worker."],
};

const phases = ["asking", "held", "awaitingPerson", "working"];

export function newsOf(snapshot: RunSnapshot): RunNews {
  const run = snapshot.context;
  const { managerSessionID } = run;
  const atWork = run.seats.flatMap(({ worker, assignment }) => (assignment && worker) || []);
  if (run.end) return { phase: run.end.outcome, text: endingOf(run), managerSessionID, atWork };

  const items = adviceFor(run).attentionItems;
  // With the whole run stopped, an answer to one worker would lead nowhere.
  const stop = items.find(
    ({ kind, targetAlias }) => kind === "host_away" || (kind === "paused" && !targetAlias),
  );
  const [first] = (stop ? [stop] : items)
    .map((item) => ({ item, ...meaningOf(run, item) }))
    .sort((a, b) => phases.indexOf(a.phase) - phases.indexOf(b.phase));
  const going = {
    phase: snapshot.matches("done") ? "reviewing" : "working",
    answer: { action: "nudge" },
  } as const;
  if (!first) return { ...going, text: withoutPaths(run, stageOf(snapshot)), managerSessionID, atWork };

  const { item, text, ...meaning } = first;
  const trouble = run.members.find(({ alias }) => alias === item.targetAlias)?.trouble;
  const failure = trouble && "failure" in trouble ? trouble.failure : undefined;
  return {
    ...(meaning.phase === "working" ? going : meaning),
    text: withoutPaths(run, text),
    failure,
    managerSessionID,
    atWork,
  };
}

export function endingOf({ end }: Run): string {
  return end?.outcome === "failed" ? "The run failed." : `The run was ${end?.outcome}.`;
}

function wordsFor(run: Run, { kind, reason, targetAlias }: AttentionItem): string {
  const trouble = run.members.find(({ alias }) => alias === targetAlias)?.trouble;
  if (kind === "question" && trouble?.kind === "waiting")
    return `${targetAlias} asks:\n${quote(trouble.what)}`;
  return inOtherWords[kind] ?? reason;
}

function meaningOf(run: Run, item: AttentionItem): Meaning {
  const { kind, targetAlias, suggestedAction } = item;
  const text = wordsFor(run, item);
  if (suggestedAction === "wait" || kind === "stalled" || kind === "host_away")
    return { phase: "working", text };
  if (kind === "paused") {
    const by = targetAlias ? run.members.find(({ alias }) => alias === targetAlias)?.pausedBy : run.pause?.by;
    return by === "peer"
      ? {
          phase: "held",
          text: `${text} Send a message to resume it.`,
          answer: { action: "resume", targetAlias },
        }
      : { phase: "held", text: `${text} It goes on when a person resumes it.` };
  }
  if (kind === "taken_over") return { phase: "held", text };
  const [action, how] = answers[kind] ?? [];
  if (action) return { phase: "asking", text: `${text}\n\n${how}`, answer: { action, targetAlias } };
  return {
    phase: "awaitingPerson",
    text: kind in inOtherWords ? text : `${text}\n\nOnly a person can settle this.`,
  };
}

function stageOf({ value, context: { steps, round } }: RunSnapshot): string {
  const planned = steps.filter(({ rework }) => !rework);
  const merged = planned.filter(({ state }) => state === "merged").length;
  const stages: Record<string, string> = {
    "progress.planning": "Planning.",
    "progress.implementing":
      round > 0 ? `Reworking, round ${round}.` : `Implementing: ${merged} of ${planned.length} steps done.`,
    "progress.checking": "Running the checks.",
    "done.reviewing": "Reviewing.",
    "done.verifying": "Landing the accepted change.",
    "done.landing": "Landing the accepted change.",
  };
  return stages[dotted(value)] ?? "Setting up.";
}
