import type { RunProgress } from "../../machines/task/task.ts";
import type { RunSnapshot } from "../runs/actors.ts";
import { howItEnded } from "../runs/view/outcome.ts";
import { activityOf } from "../runs/view/view.ts";
import { attentionForCaller } from "./attention.ts";
import { withoutPaths } from "./without-paths.ts";

// A run in words for the caller that started it. What is not written here does not reach the caller.

export function progressOf(snapshot: RunSnapshot): RunProgress {
  const run = snapshot.context;
  const { managerSessionID } = run;
  const atWork = run.slots.flatMap(({ worker, assignment }) => (assignment && worker) || []);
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

function stageOf({ context: run }: RunSnapshot): string {
  const planned = run.steps.filter(({ rework }) => !rework);
  const merged = planned.filter(({ state }) => state === "merged").length;
  if (run.steps.every(({ state }) => state === "merged")) return activityOf(run);
  return run.round > 0
    ? `Reworking, round ${run.round}.`
    : `Implementing: ${merged} of ${planned.length} steps done.`;
}
