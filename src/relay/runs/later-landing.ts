import { sep } from "node:path";
import { RelayError } from "../../contract/errors.ts";
import type { Caller } from "../../contract/operations/operation.ts";
import type { LandMode, LaterLanding, RunRequest } from "../../contract/runs.ts";
import { isInFiles } from "../../contract/status.ts";
import { listed } from "../../contract/text.ts";
import { acceptedWorkOf } from "../../machines/run/accepted-work.ts";
import type { RunInput } from "../../machines/run/input.ts";
import { awaitsRemoval } from "../../machines/run/preparation.ts";
import { continuedBranch, pushedBy } from "../../machines/run/pull-request.ts";
import type { Run } from "../../machines/run/run.ts";
import type { Engine } from "../engine/engine.ts";
import { listActors } from "../engine/listing.ts";
import { readUntil } from "../engine/read-until.ts";
import { type Reader, unlessDamaged } from "../engine/snapshots.ts";
import type { Transaction } from "../engine/transaction.ts";
import type { Services } from "../services.ts";
import { readRun } from "./actors.ts";
import { howItEnded, outcomeOf } from "./view/outcome.ts";

// `team-relay land`: a small run that takes over the change of an accepted one, and delivers it.

/** How many of the latest runs are searched when no run is named. */
const SEARCHED_RUNS = 200;
const REMOVAL_PATIENCE_MS = 15_000;

/** The run that holds this run's change now. Refuses a change that cannot be delivered so. */
export async function landableOf(reader: Reader, runId: string, as: LandMode | undefined): Promise<string> {
  let { context: run } = await readRun(reader, runId);
  if (run.undoes) run = (await readRun(reader, run.undoes)).context;
  if (outcomeOf(run) === "undone" || onlyLacksCommit(run, as)) run = await holderOf(reader, run);
  while (run.laterLanding && run.laterLanding.status !== "going" && outcomeOf(run) === "not_applied")
    run = (await readRun(reader, run.laterLanding.id)).context;
  requireLandable(run, as);
  return run.id;
}

/** The last of the later landings that have taken the change over from each other, or the run itself. */
export async function holderOf(reader: Reader, run: Run): Promise<Run> {
  const { laterLanding } = run;
  if (!laterLanding || laterLanding.status === "going") return run;
  return holderOf(reader, (await readRun(reader, laterLanding.id)).context);
}

/** The latest runs of the caller's checkout, newest first. */
export async function runsOfCheckout(engine: Engine, { project }: Caller): Promise<Run[]> {
  const runs: Run[] = [];
  for (const { id } of await listActors(
    engine,
    { machine: "run" },
    { first: "newest", take: SEARCHED_RUNS },
  )) {
    const run = (await readRun(engine, id).catch(unlessDamaged))?.context;
    if (run && `${project}${sep}`.startsWith(`${run.root}${sep}`)) runs.push(run);
  }
  return runs;
}

/** What was undone just now in the caller's checkout, or the one change that waits there, or else its latest run. */
export async function findWaiting(engine: Engine, caller: Caller): Promise<string> {
  const runs = await runsOfCheckout(engine, caller);
  if (runs[0]?.undoing?.status === "undone") return runs[0].id;
  const waiting = runs.filter(
    (run) => outcomeOf(run) === "not_applied" && !run.laterLanding && !run.removal?.force,
  );
  if (waiting.length > 1) {
    const names = listed(waiting.map(({ id }) => id));
    throw new RelayError("AMBIGUOUS", `Several changes wait to be landed. Name one: ${names}.`);
  }
  const meant = waiting[0] ?? runs[0];
  if (meant) return meant.id;
  throw new RelayError(
    "NOT_FOUND",
    "No change waits to be landed here. Name a run: `team-relay runs` lists them.",
  );
}

/** A run is over a moment before its worktrees are gone, and a program asks for the landing in that moment. */
export async function whenRemoved(services: Services, runId: string): Promise<void> {
  await readUntil(
    services,
    { stream: runId, patienceMs: REMOVAL_PATIENCE_MS },
    () => readRun(services.engine, runId),
    ({ context: run }) => !awaitsRemoval(run) || run.hostAway,
  );
}

/** What the new run takes from its parent. It also notes there that a landing is under way, so that none starts twice. */
export async function takeOver(
  tx: Transaction,
  request: RunRequest,
  { parentRunId, as }: LaterLanding,
): Promise<
  Pick<RunInput, "task" | "workflow" | "settings" | "unapproved" | "inPlace" | "parent" | "continues">
> {
  const { context: parent } = await readRun(tx, parentRunId);
  const { id, project, workspace, task, workflow, settings } = parent;
  requireLandable(parent, as);
  if (project !== request.project || !workspace)
    throw new RelayError("CONFLICT", `${id} was made for ${project}. Run \`team-relay land ${id}\`.`);
  if (awaitsRemoval(parent))
    throw new RelayError("CONFLICT", `The worktrees of ${id} are being removed. Try again in a moment.`);
  await tx.send<"run">(id, { type: "later_landing.changed", id: request.runId, status: "going" });
  const land = as ?? (parent.landing?.status === "on_branch" || settings.patchOnly ? "apply" : settings.land);
  const inFiles = isInFiles(outcomeOf(parent));
  return {
    task,
    workflow,
    // What may run in the user's directory is for today's settings to say.
    settings: {
      ...settings,
      land,
      isolation: "worktree",
      patchOnly: undefined,
      confirm: request.settings.confirm,
    },
    unapproved: [],
    inPlace: false,
    continues: continuedBranch(parent),
    parent: { id, workspace, inFiles, accepted: acceptedWorkOf(parent) },
  };
}

/** A run that was to commit its change and could not needs no `--as` to try again. */
function onlyLacksCommit(run: Run, as: LandMode | undefined): boolean {
  const outcome = outcomeOf(run);
  return outcome === "not_committed"
    ? (as ?? "commit") === "commit"
    : outcome === "applied" && as === "commit";
}

function requireLandable(run: Run, as: LandMode | undefined): void {
  const objection = objectionTo(run, as);
  if (objection) throw new RelayError("CONFLICT", objection);
}

function objectionTo(run: Run, as: LandMode | undefined): string | undefined {
  const { id, end, landing, laterLanding, undo, removal, workspace } = run;
  if (!end) return `${id} is still going, and lands its change by itself once that is accepted.`;
  if (end.outcome !== "accepted")
    return `${id} ${howItEnded(run)}, and only accepted work is landed. Its report says where its work is: \`team-relay status ${id}\``;
  if (laterLanding?.status === "going")
    return `${laterLanding.id} is already landing the change of ${id}. Go on with \`team-relay resume ${laterLanding.id}\`, or cancel it.`;
  if (undo?.status === "going") return `${undo.id} is undoing ${id}. Wait for it, or cancel it.`;
  if (
    laterLanding?.status === "applied" ||
    laterLanding?.status === "committed" ||
    (laterLanding && landing?.status !== "on_branch")
  )
    return `${laterLanding.id} has taken over the change of ${id}. See \`team-relay status ${laterLanding.id}\`.`;
  const outcome = outcomeOf(run);
  if (outcome === "undone" || onlyLacksCommit(run, as)) return undefined;
  if (outcome !== "committed" && isInFiles(outcome) && as === "pr")
    return `The change of ${id} is in your files. To move it to a pull request, first take it out with \`team-relay undo ${id}\`.`;
  if (outcome === "committed") return `The change of ${id} has been committed already.`;
  if (isInFiles(outcome))
    return `The change of ${id} has been applied to your files already. To commit it, add \`--as commit\`.`;
  if (outcome !== "not_applied" && outcome !== "on_branch" && outcome !== "as_patch")
    return `${id} changed no file, so there is nothing to land.`;
  if (removal?.force && workspace) return `The change of ${id} was dropped by a cleanup with force.`;
  const pushed = pushedBy(run);
  if (pushed && as === "pr")
    return `The change of ${id} has been pushed already. ${pushed.pullRequest?.url ?? `Open the pull request for ${pushed.branch} on your forge.`}`;
  if (laterLanding && as === "pr")
    return `${laterLanding.id} has since handed the change of ${id} over. See \`team-relay status ${laterLanding.id}\`.`;
  if (landing?.status === "on_branch" && as === "branch")
    return `The change of ${id} is on the branch ${landing.branch} already. To put it in your files, leave out \`--as\`.`;
  return undefined;
}
