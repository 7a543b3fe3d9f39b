import { join } from "node:path";
import { RelayError } from "../../../contract/errors.ts";
import {
  type BaseUpdate,
  type HookVerdict,
  type Landing,
  landsInFiles,
  type Postponement,
} from "../../../contract/landing.ts";
import type { LandMode } from "../../../contract/runs.ts";
import { listed, listedCommands } from "../../../contract/text.ts";
import { listedFiles, printable } from "../../file-names.ts";
import { entryAt } from "../../files.ts";
import { type CommitContent, commitSigned, commitUnsigned } from "../commits/authorship.ts";
import { failuresOnBranch } from "../commits/branch-check.ts";
import { askHooks, type CommitTerms, DEFAULT_TIMEOUT_MS, repeatRewrite } from "../commits/commit-approval.ts";
import { prepareCommit } from "../commits/committing.ts";
import { handOver, type MadeBranch, makeBranch } from "../commits/hand-over.ts";
import { readUserBranch, type UserBranch } from "../commits/user-refs.ts";
import { blobsBetween, conflictPath, emptyTree, isAncestor, pathsBetween, treeOf } from "../git/history.ts";
import { updateIndex } from "../git/snapshot.ts";
import { branchRef, type LocalWorkspace, tipOf } from "../local-workspace.ts";
import { projectTree } from "../project-tree.ts";
import { applyToDisk, mergeWithDisk } from "./applying.ts";
import { moveBase, noteUnchecked, planRebase } from "./base-move.ts";
import { blameConflicts, keepChange } from "./landing-log.ts";
import { inUserTree, type LandingRecord, writeLandingRecord } from "./landing-record.ts";
import { obstaclesTo } from "./obstacles.ts";
import { describeDeparture, readPosition } from "./position.ts";
import { writeTakeCommand } from "./take-command.ts";
import { type ChangedBlobs, readUserTree } from "./user-tree.ts";

export interface LandingRequest extends CommitTerms {
  readonly mode: LandMode;
  /** What follows a clean merge with a tree that has moved: new checks, a wait, or by default the landing. */
  readonly ifMoved?: "update" | "land" | "postpone" | undefined;
  /** The checks that the user's edits kept from running. The change waits, unless their files have moved again. */
  readonly hindered?: readonly string[] | undefined;
  /** Whether a conflict with the user's own edits is left to them, as by default, or to an implementer. */
  readonly ifCollided?: "hand_over" | "resolve" | undefined;
  /** A confirmation follows at once, and no other run may land before it. */
  readonly confirms?: boolean | undefined;
}

/** Why a change stays out of the user's files. */
type Refusal = { status: "postponed"; reason: string } | { status: "collided"; files: string[] };

/** The run's tip, and how it differs from the base. */
interface Change {
  readonly tip: string;
  readonly blobs: ChangedBlobs;
}

export async function land(
  workspace: LocalWorkspace,
  request: LandingRequest,
  signal?: AbortSignal,
): Promise<Landing | BaseUpdate | HookVerdict> {
  if (workspace.mode === "in-place") {
    await keepChange(workspace, { before: workspace.base, after: await projectTree(workspace) });
    return { status: "applied" };
  }
  const rewrite = await repeatRewrite(workspace, request);
  if (rewrite) return rewrite;
  // The answer that moved the base may have been lost, and nothing has been checked or resolved since.
  if (workspace.update && isDue(workspace.update, request)) return workspace.update;
  const change = await changeOf(workspace);
  if (!landsInFiles(request.mode) && change.blobs.size > 0)
    return landOnBranch(workspace, change, request, signal);

  return inUserTree(
    workspace,
    async (last, lock) => {
      const isRepeated = last?.applied && last.tip === change.tip;
      const outcome = await (isRepeated
        ? finishApplying(workspace, last)
        : landInTree(workspace, change, request, signal));
      if (outcome.status === "applied" && request.confirms) lock.reserve();
      return outcome;
    },
    signal,
  );
}

function isDue({ status }: BaseUpdate, { ifMoved }: LandingRequest): boolean {
  return status === "conflict" || ifMoved === "update";
}

async function changeOf(workspace: LocalWorkspace): Promise<Change> {
  const tip = await tipOf(workspace);
  return { tip, blobs: await blobsBetween(workspace.git, workspace.base, tip) };
}

async function landInTree(
  workspace: LocalWorkspace,
  change: Change,
  request: LandingRequest,
  signal: AbortSignal | undefined,
): Promise<Landing | BaseUpdate | HookVerdict> {
  const { tip, blobs } = change;
  await writeLandingRecord(workspace, { tip, applied: blobs.size === 0 });
  if (workspace.inFiles) return landAgain(workspace, workspace.inFiles, request, signal);
  if (blobs.size === 0) return { status: "applied" };

  const rebase = await planRebase(workspace, tip, blobs);
  // After the snapshot, which must not become the base if it is of another branch.
  const position = await readPosition(workspace.user);
  const reason = await describeDeparture(workspace.user, workspace.position, position);
  if (reason) return leaveToUser(workspace, change, { status: "postponed", reason }, request);

  const conflicts = rebase.merged?.conflicts.map(conflictPath) ?? [];
  const obstacles = rebase.merged ? await obstaclesTo(workspace.source.root, blobs) : [];
  // What the merge does not see, such as an ignored file, no implementer could resolve.
  if (obstacles.some((path) => !conflicts.includes(path))) {
    const { collisions } = await mergeWithDisk(workspace, { from: workspace.base, to: tip }, blobs);
    return leaveToUser(workspace, change, { status: "collided", files: collisions }, request);
  }
  const { userFiles, runs } = await blameConflicts(workspace, { ...rebase, conflicts });
  if (userFiles.length > 0 && request.ifCollided !== "resolve")
    return leaveToUser(workspace, change, { status: "collided", files: userFiles }, request);
  if (!rebase.merged && position.commit === workspace.head) return apply(workspace, request, signal);

  const moved = await moveBase(workspace, rebase, position, userFiles.length > 0 ? [] : runs);
  return moved.update && isDue(moved.update, request) ? moved.update : apply(moved, request, signal);
}

/** The user's files have the change as it was accepted. They get only what the hooks or a rework have added since. */
async function landAgain(
  workspace: LocalWorkspace,
  inFiles: string,
  request: LandingRequest,
  signal: AbortSignal | undefined,
): Promise<Landing | HookVerdict> {
  const { tip, blobs } = await changeOf(workspace);
  const verdict = await prepareCommit(workspace, { tip, touched: [...blobs.keys()] }, request, signal);
  if (verdict) return verdict;
  await keepChange(workspace, { before: workspace.base, after: tip });
  const { collisions } = await applyToDisk(workspace, { from: inFiles, to: tip }, ({ before, after }) =>
    writeLandingRecord(workspace, {
      tip,
      applied: true,
      ...(before !== after && { trees: { before, after } }),
    }),
  );
  if (collisions.length === 0) return { status: "applied" };
  const message = `The change was reworked for its commit, and you have edited the same lines in ${listedFiles(collisions)}. Undo those edits and retry, or cancel the run to keep your files as they are.`;
  throw new RelayError("CONFLICT", message);
}

async function apply(
  workspace: LocalWorkspace,
  request: LandingRequest,
  signal: AbortSignal | undefined,
): Promise<Landing | HookVerdict> {
  const { git, user, base, update, paths } = workspace;
  const change = await changeOf(workspace);
  const { tip, blobs } = change;
  const whyUnchecked = describeUnchecked(workspace, request);
  if (whyUnchecked) return postponeUnchecked(workspace, whyUnchecked, request);
  if (request.mode === "commit") {
    const verdict = await prepareCommit(workspace, { tip, touched: [...blobs.keys()] }, request, signal);
    if (verdict) return verdict;
    // Hooks take their time, in which the user may have moved.
    const reason = await describeDeparture(user, workspace.position, await readPosition(user));
    if (reason) return leaveToUser(workspace, change, { status: "postponed", reason }, request);
  }
  const isDeleted = (path: string): boolean => !blobs.get(path)?.after;
  const record: LandingRecord = { tip, applied: true };

  const { collisions } = await applyToDisk(
    workspace,
    { from: base, to: tip },
    async ({ before, after, sparse }, swap) => {
      const uncommitted = await uncommittedAmong(workspace, before, blobs);
      await swap.keep(uncommitted, paths.replaced);
      const justEdited = (await pathsBetween(git, base, before)).map(printable);
      Object.assign(record, {
        trees: { before, after },
        unchecked: [...new Set([...(update?.files ?? []), ...justEdited])],
        sparseDeletions: sparse.filter(isDeleted),
        uncommittedDeletions: uncommitted.filter(isDeleted),
      });
      await keepChange(workspace, { before, after });
      await writeLandingRecord(workspace, record);
    },
  );
  if (collisions.length > 0)
    return leaveToUser(workspace, change, { status: "collided", files: collisions }, request);
  return finishApplying(workspace, record);
}

/** Why nothing has checked, or will check, the change together with the user's files. */
function describeUnchecked({ update }: LocalWorkspace, { ifMoved, hindered = [] }: LandingRequest): string {
  if (!update) return hindered.length > 0 ? describeHindered(hindered) : "";
  return ifMoved === "postpone"
    ? `Your files kept changing, so it was not checked with your latest edits to ${listed(update.files)}.`
    : "";
}

export function describeHindered(commands: readonly string[]): string {
  return `${listedCommands([...commands])} cannot run on your files as they are now, even without the change, so the two were not checked together.`;
}

/** Hands over a change that no check has judged with the user's files. A later landing begins with the checks. */
export async function postponeUnchecked(
  workspace: LocalWorkspace,
  reason: string,
  terms: CommitTerms,
): Promise<Postponement> {
  await noteUnchecked(workspace);
  return {
    status: "postponed",
    reason,
    ...(await setAside(workspace, await changeOf(workspace), terms)).handedOver,
  };
}

/** The changed files that the user's tree has in another form than their last commit. */
async function uncommittedAmong(
  { git, head }: LocalWorkspace,
  tree: string,
  blobs: ChangedBlobs,
): Promise<string[]> {
  const differing = await pathsBetween(git, head ?? (await emptyTree(git)), tree, "d");
  return differing.filter((path) => blobs.has(path));
}

/** Git takes a missing file outside a sparse checkout for unchanged, so its deletion shows only in the index. */
async function finishApplying(
  { user, paths }: LocalWorkspace,
  { sparseDeletions = [], uncommittedDeletions = [], unchecked = [] }: LandingRecord,
): Promise<Landing> {
  const git = user?.git.withSettings(["core.sparseCheckout=true"]);
  if (git) await updateIndex(git, ["--force-remove"], sparseDeletions);
  const files = uncommittedDeletions.map(printable);
  return {
    status: "applied",
    ...(files.length > 0 && { deleted: { files, savedIn: paths.replaced } }),
    ...(unchecked.length > 0 && { unchecked }),
  };
}

async function leaveToUser(
  workspace: LocalWorkspace,
  change: Change,
  refusal: Refusal,
  terms: CommitTerms,
): Promise<Landing> {
  const { handedOver, obstacles } = await setAside(workspace, change, terms);
  if (refusal.status === "postponed") return { ...refusal, ...handedOver };
  const files = [...new Set([...obstacles, ...refusal.files])].map(printable);
  return { status: "collided", ...handedOver, files };
}

/** Hands the change over as a branch if it can, with the command that merges it by hand. No hook or key can stop that. */
async function setAside(
  workspace: LocalWorkspace,
  { tip, blobs }: Change,
  terms: CommitTerms,
): Promise<{ handedOver: { branch?: string; command: string }; obstacles: string[] }> {
  const { obstacles } = await readUserTree(workspace, workspace.base, blobs);
  const command = await writeTakeCommand(workspace, obstacles);
  const made = await makeBranch(workspace, { tip, touched: [...blobs.keys()] });
  let branch: UserBranch | undefined;
  if ("commit" in made) {
    const content = await contentOf(made, terms.message);
    branch = await handOver(workspace, {
      ...made,
      commit: await commitUnsigned(workspace, made.user, content),
    });
  }
  return { handedOver: { ...(branch && { branch: branch.name }), command }, obstacles };
}

/** Writes none of the user's files, and so waits for no other run. */
async function landOnBranch(
  workspace: LocalWorkspace,
  { tip, blobs }: Change,
  request: LandingRequest,
  signal: AbortSignal | undefined,
): Promise<Landing | BaseUpdate | HookVerdict> {
  const { ifMoved, checks } = request;
  const update = ifMoved === "update" ? await followCommits(workspace, { tip, blobs }) : undefined;
  if (update) return update;
  await writeLandingRecord(workspace, { tip, applied: false });
  const whyUnchecked = describeUnchecked(workspace, request);
  if (whyUnchecked) return postponeUnchecked(workspace, whyUnchecked, request);
  const { collisions, obstacles } = await mergeWithDisk(workspace, { from: workspace.base, to: tip }, blobs);
  const command = await writeTakeCommand(workspace, obstacles);

  const made = await makeBranch(workspace, { tip, touched: [...blobs.keys()] });
  if ("inseparable" in made) return { status: "withheld", command, files: made.inseparable.map(printable) };
  const failures = checks && (await failuresOnBranch(workspace, made, checks, signal));
  if (failures) return { status: "withheld", command, ...failures };

  const commit = await finishBranch(workspace, made, request, signal);
  if (typeof commit !== "string") return commit;
  const branch = await handOver(workspace, { ...made, commit });
  const merge = collisions.length === 0 ? await mergeCommand(workspace, branch, blobs) : undefined;
  if (merge) await writeLandingRecord(workspace, { tip, applied: false, mergeable: true });
  return { status: "on_branch", branch: branch.name, command: merge ?? command };
}

/** Makes the branch's commit as the user would: through their hooks, in their name and with their signature. */
async function finishBranch(
  workspace: LocalWorkspace,
  made: MadeBranch,
  terms: CommitTerms,
  signal: AbortSignal | undefined,
): Promise<string | HookVerdict> {
  if ((await readUserBranch(workspace))?.commit === made.commit) return made.commit;
  const proposal = {
    ...made,
    message: terms.message,
    branch: branchRef(workspace),
  };
  const answer = await askHooks(workspace, proposal, terms, signal);
  if ("status" in answer) return answer;
  const timeoutMs = terms.checks?.timeoutMs ?? DEFAULT_TIMEOUT_MS;
  return commitSigned(workspace, made.user, await contentOf(made, answer.message), timeoutMs);
}

async function contentOf({ user, commit, onto }: MadeBranch, message: string): Promise<CommitContent> {
  return { tree: await treeOf(user.git, commit), parent: onto, message };
}

/** A branch goes on the user's latest commit, so new commits are checked with the change as new files would be. */
async function followCommits(
  workspace: LocalWorkspace,
  { tip, blobs }: Change,
): Promise<BaseUpdate | undefined> {
  const { user, head } = workspace;
  if ((await readPosition(user)).commit === head) return undefined;
  const rebase = await planRebase(workspace, tip, blobs);
  const position = await readPosition(user);
  if (rebase.merged?.conflicts.length !== 0 || (await describeDeparture(user, workspace.position, position)))
    return undefined;
  return (await moveBase(workspace, rebase, position)).update;
}

/** Undefined where `git merge` would refuse, or would bring in commits that are not the team's. */
async function mergeCommand(
  { user, source }: LocalWorkspace,
  { name, onto = name }: UserBranch,
  blobs: ChangedBlobs,
): Promise<string | undefined> {
  if (!user || !(await isAncestor(user.git, onto, "HEAD"))) return undefined;
  for (const [path, { before }] of blobs)
    if (!before && (await entryAt(join(source.root, path)))) return undefined;
  const differing = (...options: string[]): Promise<string[]> =>
    user.git.list(["diff-index", "-z", "--name-only", "--ignore-submodules=dirty", ...options, "HEAD", "--"]);
  const isInTheWay =
    (await differing("--cached")).length > 0 || (await differing()).some((path) => blobs.has(path));
  return `git merge ${isInTheWay ? "--autostash " : ""}${name}`;
}
