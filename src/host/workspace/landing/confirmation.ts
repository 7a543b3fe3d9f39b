import { join } from "node:path";
import { RelayError } from "../../../contract/errors.ts";
import type { Confirmation } from "../../../contract/landing.ts";
import { listedCommands } from "../../../contract/text.ts";
import { earlierFailures } from "../../checks/earlier-failures.ts";
import { endRecorded } from "../../checks/orphans.ts";
import { listedFiles } from "../../file-names.ts";
import { entryAt } from "../../files.ts";
import { isHalted } from "../../leaving.ts";
import { blobsBetween, pathsBetween } from "../git/history.ts";
import { projectReader } from "../git/tree-files.ts";
import { type LocalWorkspace, tipOf } from "../local-workspace.ts";
import { applyToDisk, mergeWithDisk } from "./applying.ts";
import { moveBase, planRebase, snapshotOf } from "./base-move.ts";
import { describeHindered, postponeUnchecked } from "./landing.ts";
import { inUserTree, type LandingRecord, readLandingRecord, writeLandingRecord } from "./landing-record.ts";
import { describeDeparture, describeOperation, type Position, readPosition } from "./position.ts";
import { isSuspect, resultOf, runWithChange, runWithoutChange } from "./suspects.ts";
import { takeCommand } from "./take-command.ts";
import { type ConfirmationPlan, UserDirectory } from "./user-directory.ts";

/** A verdict does not count if the user's edits may have decided it. The last attempt's does, so that typing starves no run. */
const MAX_ATTEMPTS = 3;

/** A landing that applied a change. */
type Applied = LandingRecord & Required<Pick<LandingRecord, "trees">>;

/**
 * Runs the checks in the user's own directory, and takes the change out if it broke them, if nothing has checked it, or
 * if the hub halts this. Whenever it rejects, the change is in the user's files unless the message says otherwise.
 * After a crash it begins again.
 */
export async function confirm(
  workspace: LocalWorkspace,
  plan: ConfirmationPlan,
  signal?: AbortSignal,
): Promise<Confirmation> {
  await endRecorded(join(workspace.paths.commands, "project"));
  const settle = (
    work: (landing: Applied) => Promise<Confirmation>,
    wait?: AbortSignal,
  ): Promise<Confirmation> =>
    inUserTree(
      workspace,
      async (last) => {
        // A run in place has no landing, and its checks have run in the user's directory already.
        if (!last?.trees) return { status: "passed", checks: [] };
        const confirmation = last.confirmation ?? (await work({ ...last, trees: last.trees }));
        return confirmation.status === "taken_out"
          ? { ...confirmation, base: await catchUp(workspace) }
          : confirmation;
      },
      wait,
    );
  // Even a host that quits must put back a change that a crash left out.
  const isOut = (await readLandingRecord(workspace))?.takenOutAt !== undefined;
  try {
    return await settle((last) => confirmLanding(workspace, last, plan, signal), isOut ? undefined : signal);
  } catch (error) {
    if (!isHalted(signal)) throw error;
    return settle((last) => withdraw(workspace, last));
  }
}

async function confirmLanding(
  workspace: LocalWorkspace,
  last: Applied,
  plan: ConfirmationPlan,
  signal: AbortSignal | undefined,
): Promise<Confirmation> {
  const landing = inFiles(last);
  if (last.takenOutAt && !isHalted(signal)) await putBack(workspace, landing, last.takenOutAt);
  signal?.throwIfAborted();
  if (last.wasRemoved) await putBack(workspace, landing, workspace.position);

  const directory = new UserDirectory(workspace, plan, signal);
  for (let attempt = 1; ; attempt += 1) {
    const verdict = await judge(workspace, landing, directory, attempt === MAX_ATTEMPTS);
    if (verdict) return record(workspace, landing, { ...verdict, ...directory.overwritten() });
  }
}

/** The record of the landing, with the change in the user's files. */
function inFiles({ takenOutAt, wasRemoved, ...landing }: Applied): Applied {
  return { ...landing, applied: true };
}

async function record(
  workspace: LocalWorkspace,
  landing: Applied,
  confirmation: Confirmation,
): Promise<Confirmation> {
  const applied = confirmation.status === "passed" || confirmation.status === "failed_alike";
  await writeLandingRecord(workspace, { ...landing, applied, confirmation });
  return confirmation;
}

async function withdraw(workspace: LocalWorkspace, last: Applied): Promise<Confirmation> {
  const { before, after } = last.trees;
  // A crash may have come before the files were written. If they collide now, the user has edited them since.
  if (last.takenOutAt) await applyToDisk(workspace, { from: after, to: before });
  else await takeOut(workspace, inFiles(last), "The change cannot be taken out.");
  return record(workspace, inFiles(last), { status: "withdrawn", checks: [] });
}

/** Undefined if the user's edits may have decided the verdict. Then the change is in their files. */
async function judge(
  workspace: LocalWorkspace,
  landing: Applied,
  directory: UserDirectory,
  isLast: boolean,
): Promise<Confirmation | undefined> {
  const [tree, stamps] = await Promise.all([snapshotOf(workspace), stampsOf(workspace, landing)]);
  await requirePresent(workspace, landing);
  const runs = await directory.check(tree, runWithChange);
  await requirePresent(workspace, landing);
  // A stash that was popped again leaves the same bytes, but the checks may have run without the change.
  if (!isLast && (await stampsOf(workspace, landing)) !== stamps) return undefined;
  const failing = runs.filter((run) => isSuspect(directory.plan, run)).map(({ result }) => result.command);
  if (failing.length === 0) return { status: "passed", checks: runs.map(resultOf) };
  if (!isLast && (await snapshotOf(workspace)) !== tree) return undefined;

  const lead = `${listedCommands(failing)} failed in your directory, and the change cannot be taken out to see whether it is the cause.`;
  const position = await takeOut(workspace, landing, lead);
  let staysOut = false;
  try {
    const without = await snapshotOf(workspace);
    const { checks, isCause } = await directory.check(without, (project) =>
      runWithoutChange(project, runs, (run, earlier) =>
        earlierFailures(
          { run, read: projectReader(workspace, tree) },
          { run: earlier, read: projectReader(workspace, without) },
        ),
      ),
    );
    if (!isLast && (await snapshotOf(workspace)) !== without) return undefined;
    const hindered = failing.filter((each) =>
      checks.some(({ command, comparison }) => command === each && !comparison),
    );
    staysOut = isCause || (hindered.length > 0 && Boolean(landing.unchecked?.length));
    if (isCause || !staysOut) return { status: isCause ? "taken_out" : "failed_alike", checks };
    return {
      status: "withdrawn",
      checks,
      landing: await postponeUnchecked(workspace, describeHindered(hindered), {
        message: directory.plan.message,
      }),
    };
  } catch (error) {
    staysOut = isHalted(directory.signal);
    throw error;
  } finally {
    if (!staysOut) await putBack(workspace, landing, position);
  }
}

/** A text that changes whenever one of the change's files is written. */
async function stampsOf({ git, source }: LocalWorkspace, { trees }: Applied): Promise<string> {
  const paths = await pathsBetween(git, trees.before, trees.after);
  const entries = await Promise.all(paths.map((path) => entryAt(join(source.root, path))));
  return entries.map((entry) => `${entry?.ino} ${entry?.ctimeMs}`).join();
}

/** Lines that the user has rewritten count as present. Those that are back as they were before the change do not. */
async function requirePresent(workspace: LocalWorkspace, landing: Applied): Promise<void> {
  const { before: from, after: to } = landing.trees;
  const now = await mergeWithDisk(workspace, { from, to }, await blobsBetween(workspace.git, from, to));
  const lacking = await pathsBetween(workspace.git, now.before, now.after);
  const missing = lacking.filter((path) => !now.collisions.includes(path));
  if (missing.length === 0) return;
  await writeLandingRecord(workspace, { ...landing, wasRemoved: true });
  throw new RelayError(
    "CONFLICT",
    `The change was applied, but is now gone from ${listedFiles(missing)}, as after a stash or a checkout. Bring it back and retry. If it is still missing then, the relay applies it again. To keep your files as they are, cancel the run.`,
  );
}

async function takeOut(workspace: LocalWorkspace, landing: Applied, lead: string): Promise<Position> {
  const refuse = (cause: string, remedy: string): RelayError =>
    new RelayError(
      "CONFLICT",
      `${lead} ${cause} The change is still in your files. ${remedy} and retry, or cancel the run to keep your files as they are.`,
    );
  const position = await readPosition(workspace.user);
  const operation = describeOperation(workspace.position, position);
  if (operation) throw refuse(operation, "Finish that");

  await writeLandingRecord(workspace, { ...landing, applied: false, takenOutAt: position });
  const { collisions } = await applyToDisk(workspace, {
    from: landing.trees.after,
    to: landing.trees.before,
  });
  if (collisions.length === 0) return position;
  await writeLandingRecord(workspace, landing);
  throw refuse(
    `You have edited its lines in ${listedFiles(collisions)}.`,
    "Fix the failure or undo those edits,",
  );
}

/** Does nothing to files that have the change already. */
async function putBack(workspace: LocalWorkspace, landing: Applied, position: Position): Promise<void> {
  const refuse = (cause: string, remedy: string): RelayError =>
    new RelayError(
      "CONFLICT",
      `The change is out of your files, and cannot be put back. ${cause} ${remedy} and retry. Or cancel the run, and merge the change by hand: ${takeCommand(workspace)}`,
    );
  const departure = await describeDeparture(workspace.user, position, await readPosition(workspace.user));
  if (departure) throw refuse(departure, "Go back to where you were,");
  const difference = { from: landing.trees.before, to: landing.trees.after };
  const { collisions } = await applyToDisk(workspace, difference, () =>
    writeLandingRecord(workspace, landing),
  );
  if (collisions.length > 0)
    throw refuse(`You have edited its lines in ${listedFiles(collisions)}.`, "Undo those edits");
}

/** The implementer may need to see what the user typed since the last checks, as that may be why they fail. Returns the base. */
async function catchUp(workspace: LocalWorkspace): Promise<string> {
  const { git, user, base, inFiles } = workspace;
  // The user's files hold the accepted part of the change, which must not become part of the base.
  if (inFiles) return base;
  const tip = await tipOf(workspace);
  const rebase = await planRebase(workspace, tip, await blobsBetween(git, base, tip));
  const position = await readPosition(user);
  if (rebase.merged?.conflicts.length !== 0 || (await describeDeparture(user, workspace.position, position)))
    return base;
  return (await moveBase(workspace, rebase, position)).base;
}
