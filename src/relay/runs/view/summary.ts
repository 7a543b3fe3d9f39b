import type { WorkerStatus } from "../../../contract/status.ts";
import { inlineQuotes, oneLine } from "../../../contract/text.ts";
import type { Run } from "../../../machines/run/run.ts";
import { slotOfWorker } from "../../../machines/run/slots.ts";
import { howItEnded } from "./outcome.ts";
import { activityOf, type RunView } from "./view.ts";

/** How a run stands, in one line: its stage, what its workers last said of their progress, and what holds it up. */
export function summaryOf(run: Run, { attentionItems: [item] }: RunView, workers: WorkerStatus[]): string {
  if (run.end) return `The run ${howItEnded(run)}.`;
  const reports = workers
    .filter(({ alias }) => slotOfWorker(run, alias)?.assignment)
    .flatMap(({ alias, phase, progress }) => {
      const said = [phase && oneLine(phase, 40), progress !== undefined && `${progress}%`].filter(Boolean);
      return said.length > 0 ? `${alias}: ${said.join(", ")}.` : [];
    });
  const obstacle = item ? [oneLine(inlineQuotes(item.reason), 120)] : [];
  return [stageOf(run), ...reports, ...obstacle].join(" ");
}

export function stageOf(run: Run): string {
  return run.stage === null ? activityOf(run) : `Stage ${run.stage}. ${stepsOf(run) ?? activityOf(run)}`;
}

function stepsOf({ steps, round }: Run): string | undefined {
  if (steps.every(({ state }) => state === "merged")) return undefined;
  const planned = steps.filter(({ rework }) => !rework);
  const merged = planned.filter(({ state }) => state === "merged").length;
  return round > 0 ? `Reworking, round ${round}.` : `${merged} of ${planned.length} steps are done.`;
}
