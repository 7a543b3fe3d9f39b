import type { Run } from "../../machines/run/run.ts";
import type { RunProgress } from "../../machines/task/task.ts";
import type { RunSnapshot } from "../runs/actors.ts";
import { howItEnded, outcomeOf } from "../runs/view/outcome.ts";
import { stageOf } from "../runs/view/summary.ts";
import { attentionForCaller, failingTests } from "./attention.ts";
import { withoutPaths } from "./without-paths.ts";

// A run in words for the caller that started it. The caller gets only what this file writes.

export function progressOf(snapshot: RunSnapshot): RunProgress {
  const run = snapshot.context;
  const { managerSessionID } = run;
  const atWork = run.slots.flatMap(({ worker, assignment }) => (assignment && worker) || []);
  if (run.end) {
    const { phase, text } = endingOf(run, run.end.outcome);
    return { phase, text: withoutPaths(run, text), managerSessionID, atWork };
  }

  const going = {
    phase: snapshot.matches("done") ? "reviewing" : "working",
    answer: { action: "amend" },
  } as const;
  const attention = attentionForCaller(run);
  if (!attention) return { ...going, text: stageOf(run), managerSessionID, atWork };

  const { text, failure, ...meaning } = attention;
  return {
    ...(meaning.phase === "working" ? going : meaning),
    text: withoutPaths(run, text),
    failure,
    managerSessionID,
    atWork,
  };
}

function endingOf(run: Run, phase: RunProgress["phase"]): Pick<RunProgress, "phase" | "text"> {
  if (outcomeOf(run) === "not_committed")
    return {
      phase: "failed",
      text: "Not committed: the change passed and is in the project's files, but has no commit.",
    };
  if (outcomeOf(run) !== "not_applied")
    return {
      phase,
      text: `The run ${howItEnded(run)}.${phase === "failed" ? failingTests(run.feedback?.failedChecks) : ""}`,
    };
  // A caller takes `completed` for delivered work. No message can go on with a finished run, so no input is asked for.
  return {
    phase: "failed",
    text: `Not applied: the change passed, but is not in the project. The report says why. The relay's owner can deliver it with \`team-relay land ${run.id}\`.`,
  };
}
