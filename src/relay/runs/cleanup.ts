import { RelayError } from "../../contract/errors.ts";
import type { Authority } from "../../contract/interventions.ts";
import type { Output } from "../../contract/operations/index.ts";
import { plural } from "../../contract/text.ts";
import type { Removal } from "../../contract/workspace.ts";
import { mayCleanUpWorker, objectionToCleanup } from "../../machines/run/authority.ts";
import { awaitsRemoval } from "../../machines/run/preparation.ts";
import { memberOf } from "../../machines/run/slots.ts";
import { readUntil } from "../engine/read-until.ts";
import type { Services } from "../services.ts";
import { readRun } from "./actors.ts";
import { intervene } from "./intervening.ts";

const PATIENCE_MS = 30_000;

type Cleaned = Output<"team_cleanup">;

export async function cleanUpWorker(
  { engine }: Services,
  runId: string,
  alias: string,
  force: boolean,
  by: Authority,
): Promise<Cleaned> {
  return engine.transact(async (tx) => {
    const { context: run } = await readRun(tx, runId);
    // The end of the run has dismissed every worker already.
    if (run.end && memberOf(run, alias.toLowerCase())) return { runId, cleaned: [alias.toLowerCase()] };
    if (!mayCleanUpWorker(run, alias.toLowerCase(), force)) {
      throw new RelayError(
        "CONFLICT",
        `${alias} has an assignment. Reassign it first, or pass force to cancel the worker.`,
      );
    }
    const { targetAlias = alias } = await intervene(tx, runId, "cancel", { by, targetAlias: alias });
    return { runId, cleaned: [targetAlias] };
  });
}

export async function cleanUpRun(
  services: Services,
  runId: string,
  force: boolean,
  by: Authority,
): Promise<Cleaned> {
  const { engine, hosts } = services;
  await engine.transact(async (tx) => {
    const { context: run } = await readRun(tx, runId);
    const objection = objectionToCleanup(run, force, by);
    if (objection === "needs_user") requireUser(runId, by);
    if (objection === "run_is_open") {
      const message = `${runId} is still going. Cancel it first. A user can pass force to cancel it and drop its work.`;
      throw new RelayError("CONFLICT", message);
    }
    if (!run.end) await intervene(tx, runId, "cancel", { by });
    await tx.send<"run">(runId, { type: "cleanup", force });
  });
  await hosts.reassign();

  const ownership = await engine.store.db.claim.findUnique({ where: { subject: runId } });
  if (hosts.isConnected(ownership?.hostId)) await removalHasEnded(services, runId);
  const { members, workspace, removal, fault, project } = (await readRun(engine, runId)).context;
  if (fault && workspace)
    throw new RelayError("OPENCODE_FAILED", `${fault} Fix the cause and clean up again.`);

  const cleaned = members.map(({ alias }) => alias);
  if (workspace && !removal?.result) {
    return {
      runId,
      cleaned,
      note: `Its worktrees will be removed once OpenCode is open in ${project} and its commands have ended.`,
    };
  }
  const { worktrees = 0, ...kept } = removal?.result ?? {};
  const recoveryRef = removal?.force ? undefined : workspace?.recoveryRef;
  const note = describeKept(runId, { ...kept, recoveryRef }, removal?.force === true);
  return { runId, cleaned: worktrees > 0 ? [...cleaned, plural(worktrees, "worktree")] : cleaned, note };
}

/** In OpenCode, this refusal puts the question to the user. */
export function requireUser(runId: string, by: Authority): void {
  if (by === "person") return;
  throw new RelayError(
    "NEEDS_PERSON",
    `Only a user can drop a run's work. They can run \`team-relay cleanup ${runId} --force\`. Without force, cleanup keeps it.`,
  );
}

function describeKept(
  runId: string,
  {
    keptBranch,
    takeCommand,
    leftOut,
    recoveryRef,
  }: Omit<Removal, "worktrees"> & { recoveryRef: string | undefined },
  wasForced: boolean,
): string | undefined {
  if (wasForced)
    return keptBranch && `The branch ${keptBranch} stays, because it is checked out or has commits of yours.`;
  const kept = [
    keptBranch && `The branch ${keptBranch} holds work that has not landed, so it stays.`,
    recoveryRef && `Your files as they were before the run stay under ${recoveryRef}.`,
    takeCommand && `The run's repository keeps the work that has not landed. To take it: ${takeCommand}`,
    leftOut && `What workers stashed, or wrote to files that do not land, is in ${leftOut}.`,
  ].filter(Boolean);
  return kept.length > 0
    ? [...kept, `\`team-relay cleanup ${runId} --force\` deletes what stays.`].join("\n")
    : undefined;
}

async function removalHasEnded(services: Services, runId: string): Promise<void> {
  await readUntil(
    services,
    { stream: runId, patienceMs: PATIENCE_MS },
    () => readRun(services.engine, runId),
    ({ context: run }) => run.jobs.length === 0 && !awaitsRemoval(run),
  );
}
