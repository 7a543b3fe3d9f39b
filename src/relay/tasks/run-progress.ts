import { dotted } from "../../contract/states.ts";
import { howItEnded } from "../../machines/run/final-report.ts";
import { attentionForCaller } from "../../machines/task/attention.ts";
import type { RunProgress } from "../../machines/task/task.ts";
import type { RunSnapshot } from "../runs/actors.ts";
import { withoutPaths } from "./without-paths.ts";

// A run in words for the caller that started it. What is not written here does not reach the caller.

export function progressOf(snapshot: RunSnapshot): RunProgress {
  const run = snapshot.context;
  const { managerSessionID } = run;
  const atWork = run.seats.flatMap(({ worker, assignment }) => (assignment && worker) || []);
  if (run.end)
    return { phase: run.end.outcome, text: `The run ${howItEnded(run)}.`, managerSessionID, atWork };

  const going = {
    phase: snapshot.matches("done") ? "reviewing" : "working",
    answer: { action: "nudge" },
  } as const;
  const attention = attentionForCaller(run);
  if (!attention) return { ...going, text: stageOf(snapshot), managerSessionID, atWork };

  const { text, failure, ...meaning } = attention;
  return {
    ...(meaning.phase === "working" ? going : meaning),
    text: withoutPaths(run, text),
    failure,
    managerSessionID,
    atWork,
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
