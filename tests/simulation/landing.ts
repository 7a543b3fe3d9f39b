import { RelayError } from "../../src/contract/errors.ts";
import type { BaseUpdate, Confirmation, Landing } from "../../src/contract/landing.ts";
import { isHalted } from "../../src/host/leaving.ts";
import type { LandingRequest } from "../../src/host/workspace/landing/landing.ts";
import {
  isSuspect,
  resultOf,
  runWithChange,
  runWithoutChange,
} from "../../src/host/workspace/landing/suspects.ts";
import { runOnce } from "./commands.ts";
import { type Files, merge, namesChanged, treeOf } from "./files.ts";
import type { Repository } from "./repository.ts";
import type { World } from "./world.ts";

// The fake of a landing and its confirmation. Each is one step, and other runs may land between the two.

export const CANNOT_TAKE_OUT = "The change cannot be taken out, because its lines were edited.";

export function land(world: World, runId: string, repository: Repository, request: LandingRequest) {
  const outcome = deliver(world, runId, repository, request);
  const isRunsConflict = outcome.status === "conflict" && outcome.runs.length > 0;
  world.reached.add(`landing: ${isRunsConflict ? "conflict with a run" : outcome.status}`);
  if (outcome.status !== "moved" && outcome.status !== "conflict") repository.delivery = outcome.status;
  return outcome;
}

function deliver(
  world: World,
  runId: string,
  repository: Repository,
  { mode, ifMoved, ifCollided }: LandingRequest,
): Landing | BaseUpdate {
  const { disk, acceptance } = world;
  const { checkout } = disk;
  const { base, files, update, applied, delivery } = repository;
  const isDue = (each?: BaseUpdate) => each && (each.status === "conflict" || ifMoved === "update");
  if (isDue(update)) return update;
  const isRepeated = delivery === "applied" && applied?.tree === treeOf(files);
  if (isRepeated || treeOf(base) === treeOf(files)) return { status: "applied" };
  const handOver = { branch: `team/${runId}`, command: "take" };
  if (mode === "branch") {
    acceptance.delivering(runId, files);
    return { status: "on_branch", ...handOver };
  }
  if (checkout.branch !== repository.startedOn)
    return { status: "postponed", ...handOver, reason: `You are on ${checkout.branch}.` };

  const rebase = rebaseOnto(repository, checkout.files);
  const { merged, conflicts } = rebase;
  const landers = conflicts.map((name) => whoLanded(world, name));
  const isUsers = landers.includes(undefined);
  if (isUsers && ifCollided !== "resolve") return { status: "collided", ...handOver, files: conflicts };
  const moved = namesChanged(base, checkout.files);
  if (moved.length > 0) {
    moveBase(world, runId, repository, rebase);
    const runs = isUsers ? [] : [...new Set(landers)];
    if (conflicts.length > 0)
      repository.update = { status: "conflict", base: "moved", files: conflicts, runs };
    if (isDue(repository.update)) return repository.update;
  }

  if (repository.update && ifMoved === "postpone")
    return { status: "postponed", ...handOver, reason: "Your files kept changing." };
  if (repository.update) world.reached.add("landing: unchecked");
  acceptance.delivering(runId, merged);
  repository.applied = { tree: treeOf(merged), before: checkout.files, after: merged };
  checkout.files = { ...merged };
  return { status: "applied", ...(repository.update && { unchecked: repository.update.files }) };
}

/** Merges the change as it was before any move, or else as it is now. */
function rebaseOnto({ base, files, original }: Repository, userFiles: Files) {
  const changes = [...(original?.rebased === treeOf(files) ? [original] : []), { base, files }];
  const rebases = changes.map((change) => ({ change, ...merge(change.base, userFiles, change.files) }));
  return rebases.find(({ conflicts }) => conflicts.length === 0) ?? rebases.at(-1);
}

function moveBase({ disk, acceptance }: World, runId: string, repository: Repository, rebase) {
  const { change, merged, conflicts } = rebase;
  const original = conflicts.length > 0 ? undefined : { ...change, rebased: treeOf(merged) };
  const base = { ...disk.checkout.files };
  const update = { status: "moved", base: "moved", files: namesChanged(repository.base, base) };
  Object.assign(repository, { base, files: merged, update, original });
  acceptance.moved(runId);
}

/** Undefined if the user wrote what is in this file now. */
function whoLanded({ disk: { repositories, checkout } }: World, name: string) {
  return Object.keys(repositories).find((runId) => {
    const { before = {}, after = {} } = repositories[runId].applied ?? {};
    return before[name] !== after[name] && after[name] === checkout.files[name];
  });
}

export async function confirm(
  world: World,
  runId: string,
  repository: Repository,
  { checks, known, signal },
): Promise<Confirmation> {
  const { disk, acceptance } = world;
  const { checkout } = disk;
  const { applied } = repository;
  if (!applied) return { status: "passed", checks: [] };
  if (applied.confirmation) return applied.confirmation;
  const { merged: without, conflicts } = merge(applied.after, checkout.files, applied.before);
  if (isHalted(signal)) {
    if (conflicts.length > 0) throw new RelayError("CONFLICT", CANNOT_TAKE_OUT);
    checkout.files = without;
    repository.delivery = undefined;
    applied.confirmation = { status: "withdrawn", checks: [] };
    world.reached.add("confirmation: withdrawn");
    return applied.confirmation;
  }
  signal.throwIfAborted();

  const inDirectory = (files: Files) => ({
    checks,
    known,
    run: async (command: string) => runOnce(world, command, { ...files, ...checkout.ignored }),
  });
  const project = inDirectory(checkout.files);
  const runs = await runWithChange(project);
  let confirmation: Confirmation = { status: "passed", checks: runs.map(resultOf) };
  if (runs.some((run) => isSuspect(project, run))) {
    if (conflicts.length > 0) throw new RelayError("CONFLICT", CANNOT_TAKE_OUT);
    const { checks: compared, isCause } = await runWithoutChange(inDirectory(without), runs);
    confirmation = { status: isCause ? "taken_out" : "failed_alike", checks: compared };
  }

  if (confirmation.status === "taken_out") {
    checkout.files = without;
    repository.delivery = undefined;
    const rebase = rebaseOnto(repository, without);
    const mayCatchUp = rebase.conflicts.length === 0 && checkout.branch === repository.startedOn;
    if (mayCatchUp && treeOf(without) !== treeOf(repository.base)) moveBase(world, runId, repository, rebase);
  }
  acceptance.confirmed(runId, checks, without);
  world.reached.add(`confirmation: ${confirmation.status}`);
  applied.confirmation = confirmation;
  return confirmation;
}
