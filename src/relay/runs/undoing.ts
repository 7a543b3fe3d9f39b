import { RelayError } from "../../contract/errors.ts";
import type { Caller } from "../../contract/operations/operation.ts";
import type { RunRequest } from "../../contract/runs.ts";
import { isInFiles } from "../../contract/status.ts";
import type { RunInput } from "../../machines/run/input.ts";
import type { Run } from "../../machines/run/run.ts";
import { undoWorkflow } from "../../machines/stages/undo.ts";
import type { Engine } from "../engine/engine.ts";
import type { Reader } from "../engine/snapshots.ts";
import type { Transaction } from "../engine/transaction.ts";
import { readRun } from "./actors.ts";
import { holderOf, runsOfCheckout } from "./later-landing.ts";
import { howItEnded, outcomeOf } from "./view/outcome.ts";

// `team-relay undo`: a small run that takes the change of an accepted one out of the user's files.

/** The run that put this run's change in the user's files. Refuses a change that cannot be taken out. */
export async function undoableOf(reader: Reader, runId: string): Promise<string> {
  const { context: named } = await readRun(reader, runId);
  const holder = await holderOf(reader, named);
  // A later landing keeps its parent's task, and a follow-up has its own.
  if (holder.task !== named.task && isInFiles(outcomeOf(holder)))
    throw new RelayError(
      "CONFLICT",
      `The change of ${named.id} landed as a part of its follow-up. To take out both: \`team-relay undo ${holder.id}\``,
    );
  requireUndoable(holder);
  return holder.id;
}

/** The last run to put a change in the files of the caller's checkout. */
export async function findLastLanded(engine: Engine, caller: Caller): Promise<string> {
  const [last] = (await runsOfCheckout(engine, caller))
    .filter((run) => isInFiles(outcomeOf(run)))
    .sort((a, b) => (b.end?.at ?? 0) - (a.end?.at ?? 0));
  if (last) return last.id;
  throw new RelayError(
    "NOT_FOUND",
    "No run's change is in your files here, so there is nothing to undo. `team-relay runs` lists the runs.",
  );
}

/** What an undoing run is made of. It also notes in the parent that one is under way, so that none starts twice. */
export async function beginUndo(
  tx: Transaction,
  request: RunRequest,
  parentRunId: string,
): Promise<Pick<RunInput, "task" | "workflow" | "settings" | "unapproved" | "inPlace" | "undoes">> {
  const { context: parent } = await readRun(tx, parentRunId);
  const { id, project, task } = parent;
  requireUndoable(parent);
  if (project !== request.project)
    throw new RelayError("CONFLICT", `${id} was made for ${project}. Run \`team-relay undo ${id}\`.`);
  await tx.send<"run">(id, { type: "undo.changed", id: request.runId, status: "going" });
  const { isolation } = parent.settings;
  const nothingRuns = { checks: [], trialChecks: [], setup: [], carry: [], envFiles: [], guarded: [] };
  return {
    task: `Undo: ${task}`,
    workflow: undoWorkflow,
    settings: { ...request.settings, ...nothingRuns, warnings: [], isolation, land: "apply" },
    unapproved: [],
    inPlace: false,
    undoes: id,
  };
}

function requireUndoable(run: Run): void {
  const objection = objectionTo(run);
  if (objection) throw new RelayError("CONFLICT", objection);
}

function objectionTo(run: Run): string | undefined {
  const { id, end, undo, undoes, laterLanding, landing, workspace, edited } = run;
  const outcome = outcomeOf(run);
  if (undoes) return `${id} is itself an undo. To put the change back: \`team-relay land ${undoes}\``;
  if (!end) return `${id} is still going. To stop it: \`team-relay intervene ${id} cancel\``;
  if (undo?.status === "going")
    return `${undo.id} is already undoing ${id}. Go on with \`team-relay resume ${undo.id}\`, or cancel it.`;
  if (laterLanding?.status === "going")
    return `${laterLanding.id} is landing the change of ${id}. Wait for it, or cancel it.`;
  if (outcome === "undone") return `${id} is undone already. \`team-relay land ${id}\` puts its change back.`;
  if (isInFiles(outcome))
    return laterLanding && `${laterLanding.id} has taken over the change of ${id}. Undo that run.`;
  if (landing?.status === "on_branch")
    return `The change of ${id} went to the branch ${landing.branch}, and not into your files. Delete that branch, or use \`git revert\` if you have merged it.`;
  if (outcome === "answered" || outcome === "unchanged")
    return `${id} changed no file, so there is nothing to undo.`;
  if (edited && (workspace?.mode === "in-place" || landing?.status === "applied"))
    return `${id} ${howItEnded(run)}, and only accepted work is undone. Its report says where its work is: \`team-relay status ${id}\``;
  return `${id} ${howItEnded(run)}, and your files have nothing of it to undo.`;
}
