import type { Brief, FollowUp } from "../../contract/briefs.ts";
import { listed, oneLine } from "../../contract/text.ts";
import type { HandInKind, Stage } from "../../contract/workflows.ts";
import type { Merge } from "../../contract/workspace.ts";
import type { StageKind } from "../stages/stage-kind.ts";
import { mayStart, startJob, workspaceOf } from "./jobs.ts";
import {
  isPrepared,
  judgingBaseline,
  mayOpenWorktree,
  openWorktree,
  preparing,
  takeWorktree,
} from "./preparation.ts";
import type { Run } from "./run.ts";
import { assign, directoryOf, slotAt } from "./slots.ts";
import type { Step } from "./steps.ts";
import { nextStart, plannedText, stepInWorktree } from "./steps.ts";

// The rules of every stage whose workers edit files: a step gets a worktree and a worker, and is merged.

const MAX_CONFLICTS = 3;

interface Editor<Options> {
  handIn: HandInKind;
  briefFor(run: Run, stage: Stage & Options, step: Step): Brief;
  /** Whether a hand-in of this step may rightly have changed no file. */
  mayBeEmpty(run: Run, step: Step): boolean;
}

export function editing<Options extends { role: string }>(
  editor: Editor<Options>,
): Required<Pick<StageKind<Options>, "changesFiles" | "roles" | "rules" | "onResult">> {
  const { handIn } = editor;

  function assignStep(run: Run, stage: Stage & Options, step: Step, followUp?: FollowUp): void {
    step.state = "working";
    const slot = slotAt(run, { role: stage.role, handIn, worktree: step.worktree });
    if (!followUp) slot.model = step.model ?? slot.model;
    const id = `step-${run.steps.indexOf(step) + 1}`;
    assign(slot, { id, brief: editor.briefFor(run, stage, step), followUp });
  }

  return {
    changesFiles: true,
    roles: ({ role }) => [{ role, handIn }],

    rules: {
      ...preparing,
      ...judgingBaseline,
      startStep: {
        isDue: (run, { role }) => isPrepared(run) && nextStart(run, role) !== undefined,
        apply(run, { role }) {
          const start = nextStart(run, role);
          if (!start) return;
          slotAt(run, { role, handIn, worktree: start.worktree });
          Object.assign(start.step, { state: "opening", worktree: start.worktree });
          run.edited = true;
        },
      },
      /** Also for a worktree that exists: opening brings it up to what has been merged. */
      openStepWorktree: {
        isDue: (run) => worktreeToOpen(run) !== undefined,
        apply: (run, stage, out) => openWorktree(run, out, worktreeToOpen(run) ?? 1, stage),
      },
      mergeStep: {
        isDue: (run) => run.steps.some(({ state }) => state === "handed_in") && mayStart(run, "lane.merge"),
        apply(run, stage, out) {
          const step = run.steps.find(({ state }) => state === "handed_in");
          if (!step?.worktree) return;
          // Without a plan every new file is unplanned, and one that the worker wrote itself is not worth a request.
          const expected = {
            unlessNamedIn: `${plannedText(run)}\n${step.note}`,
            unlessEdited: !run.plan || handIn === "tests",
          };
          const input = {
            workspace: workspaceOf(run),
            lane: step.worktree,
            message: oneLine(step.title, 72),
            ...(!step.newFilesShown && { showNewFiles: expected }),
            ...(step.candidate && { asCandidate: true }),
            ...(handIn === "work" && run.reproduction && { locked: run.reproduction.files }),
          };
          startJob(run, out, "lane.merge", input, stage);
        },
      },
    },

    onResult: {
      "lane.open"(run, stage, opening, { worktree }) {
        takeWorktree(run, opening, worktree);
        const step = stepInWorktree(run, worktree);
        if (step?.state === "opening" && opening.status === "open") assignStep(run, stage, step);
      },
      "lane.merge"(run, stage, merge, { worktree }) {
        const step = stepInWorktree(run, worktree);
        const followUp = step && takeMerge(run, step, merge, editor.mayBeEmpty(run, step));
        if (followUp) assignStep(run, stage, step, followUp);
      },
    },
  };
}

/** Marks the step in this worktree as ready to be merged. */
export function takeWork(
  run: Run,
  worktree: number | null,
  worker: string | null,
  lines: string[],
): Step | undefined {
  const step = stepInWorktree(run, worktree);
  // A second hand-in may only confirm the new files, so the first one's note is kept.
  const note = [step?.newFilesShown ? step.note : "", ...lines].join("\n").trim();
  return step && Object.assign(step, { state: "handed_in", worker, note });
}

/** Returns why the step goes back to its worker, if it does. */
function takeMerge(run: Run, step: Step, merge: Merge, mayBeEmpty: boolean): FollowUp | undefined {
  if (merge.status === "new_files") {
    step.newFilesShown = true;
    return { kind: "new_files", files: merge.files };
  }
  if (merge.status === "conflict" || merge.status === "restored")
    return countConflict(run, step, merge.status, merge.files);
  const isEmpty = merge.status === "unchanged" && !mayBeEmpty;
  if (merge.reverted?.length) step.reverted = merge.reverted;
  if (isEmpty && step.emptyHandIns++ === 0)
    return merge.reverted?.length ? { kind: "locked", files: merge.reverted } : { kind: "unchanged" };
  if (merge.status === "merged" && merge.takeCommand) workspaceOf(run).takeCommand = merge.takeCommand;
  Object.assign(step, { state: "merged", unchanged: isEmpty });
  if (merge.status === "merged" && step.writesTests) step.files = merge.files;
  return undefined;
}

function countConflict(
  run: Run,
  step: Step,
  kind: "conflict" | "restored",
  files: string[],
): FollowUp | undefined {
  step.conflicts += 1;
  if (step.conflicts <= MAX_CONFLICTS) return { kind, files };
  step.conflicts = 0;
  const problem = kind === "conflict" ? "has conflicts" : "undoes your uncommitted work";
  run.fault = `Step "${oneLine(step.title, 80)}" still ${problem} in ${listed(files)} after ${MAX_CONFLICTS} tries. Its worktree is ${directoryOf(run, step.worktree)}.`;
  return undefined;
}

function worktreeToOpen(run: Run): number | undefined {
  const isDue = ({ state, worktree }: Step): boolean =>
    state === "opening" && worktree !== null && mayOpenWorktree(run, worktree);
  return run.steps.find(isDue)?.worktree ?? undefined;
}
