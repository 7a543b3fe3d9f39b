import { join } from "node:path";
import { z } from "zod";
import { RelayError } from "../../../contract/errors.ts";
import type { Committing, HookVerdict } from "../../../contract/landing.ts";
import { listed, listedCommands, oneLine } from "../../../contract/text.ts";
import { listedFiles } from "../../file-names.ts";
import { readRecord, writeRecord } from "../../files.ts";
import { commandOptions } from "../command-options.ts";
import { conflictPath, emptyTree, isAncestor, mergeTrees, pathsBetween, treeOf } from "../git/history.ts";
import { setEntries, withScratchIndex } from "../git/snapshot.ts";
import { entriesOf } from "../git/tree-files.ts";
import { inUserTree } from "../landing/landing-record.ts";
import { describeDeparture, type Position, readPosition } from "../landing/position.ts";
import type { LocalWorkspace } from "../local-workspace.ts";
import type { UserGit } from "../source.ts";
import { commitSigned, obstacleToCommits } from "./authorship.ts";
import { failuresOnBranch } from "./branch-check.ts";
import { askHooks, type CommitTerms } from "./commit-approval.ts";
import { findHooks, hookFilesAmong } from "./commit-hooks.ts";
import { type Change, makeDraft } from "./hand-over.ts";

// A commit on the user's own branch. It is drafted and put to their hooks before the change is in their files, so a
// refusal leaves those alone and the hooks are still the user's. It is made after the confirmation.

const Draft = z.object({
  /** A commit of the user's repository that no ref leads to, and its parent. */
  commit: z.string(),
  onto: z.string(),
  message: z.string(),
  /** The real commit. The branch may not have been moved to it yet. */
  made: z.string().optional(),
});
type Draft = z.infer<typeof Draft>;

/** With a reason, there will be no commit. */
const CommitRecord = z.union([Draft, z.object({ reason: z.string() })]);

function recordOf({ paths }: LocalWorkspace): string {
  return join(paths.state, "commit.json");
}

/** Notes what `commit` is to do. A verdict means that the change must not be applied as it is. */
export async function prepareCommit(
  workspace: LocalWorkspace,
  change: Change,
  terms: CommitTerms,
  signal: AbortSignal | undefined,
): Promise<HookVerdict | undefined> {
  const outcome = await draftCommit(workspace, change, terms, signal);
  if ("status" in outcome) return outcome;
  await writeRecord(recordOf(workspace), outcome);
  return undefined;
}

async function draftCommit(
  workspace: LocalWorkspace,
  change: Change,
  terms: CommitTerms,
  signal: AbortSignal | undefined,
): Promise<HookVerdict | z.infer<typeof CommitRecord>> {
  const { source, env, position } = workspace;
  const obstacle = await obstacleToCommits(source, env);
  if (obstacle) return { reason: obstacle };
  const made = await makeDraft(workspace, change);
  if ("inseparable" in made) {
    const reason = `The change to ${listedFiles(made.inseparable)} builds on files that are uncommitted or in a submodule, and the commit must hold only the team's work. Commit that work first.`;
    return { reason };
  }
  const { user, commit, onto } = made;
  const { message } = terms;
  if ((await pathsBetween(user.git, onto, commit)).length === 0) return { commit, onto, message };

  const failures = terms.checks && (await failuresOnBranch(workspace, made, terms.checks, signal));
  if (failures) {
    const commands = listedCommands(failures.checks.map(({ command }) => command));
    const reason = `${commands} passes only with your uncommitted work (${listed(failures.files)}), which the commit would lack. Commit that work first.`;
    return { reason };
  }
  const edited = await unconfinedHooks(workspace, change, terms);
  if (edited.length > 0)
    return {
      reason: `The change edits your hooks (${listedFiles(edited)}), and there is no sandbox to run them in.`,
    };
  const answer = await askHooks(workspace, { ...made, message, branch: position.branch }, terms, signal);
  return "status" in answer ? answer : { commit, onto, ...answer };
}

/** If the change was applied earlier, the hooks in the user's checkout may be the team's own. */
async function unconfinedHooks(
  workspace: LocalWorkspace,
  { touched }: Change,
  { checks }: CommitTerms,
): Promise<string[]> {
  if (!workspace.inFiles) return [];
  const { sandbox } = await commandOptions(workspace, workspace.project, 0, undefined);
  return sandbox ? [] : hookFilesAmong(workspace, await findHooks(workspace, checks?.waived ?? []), touched);
}

/** Makes the prepared commit, once. It writes none of the user's files, and what they have staged stays staged. */
export function commit(
  workspace: LocalWorkspace,
  timeoutMs: number,
  signal?: AbortSignal,
): Promise<Committing> {
  async function commitOnce(): Promise<Committing> {
    const { user } = workspace;
    const draft = await readRecord(recordOf(workspace), CommitRecord);
    if (!draft) return { status: "not_committed", reason: "Your files had the whole change already." };
    if ("reason" in draft) return { status: "not_committed", reason: draft.reason };
    if (!user) throw new Error(`${workspace.runId} has drafted a commit outside git.`);
    return commitDraft(workspace, user, draft, timeoutMs).catch((error: unknown) => {
      if (!(error instanceof RelayError && error.code === "CONFLICT")) throw error;
      return { status: "not_committed", reason: error.message };
    });
  }
  return inUserTree(workspace, commitOnce, signal);
}

/**
 * The index is written before the branch moves. A crash between the two leaves the change staged, which the next
 * attempt merges with at no cost.
 */
async function commitDraft(
  workspace: LocalWorkspace,
  user: UserGit,
  draft: Draft,
  timeoutMs: number,
): Promise<Committing> {
  const { git } = user;
  const position = await readPosition(user);
  const committed = (commit: string | undefined): Committing => ({
    status: "committed",
    ...(commit && { commit }),
    ...(position.branch && { branch: position.branch.replace(/^refs\/heads\//, "") }),
    message: draft.message,
  });
  if (draft.made && (await isAncestor(git, draft.made, workspace.position.branch ?? "HEAD")))
    return committed(draft.made);
  const departure = await describeDeparture(user, workspace.position, position);
  if (departure || position.operation)
    throw new RelayError(
      "CONFLICT",
      departure ?? `Your repository is in the middle of ${position.operation}.`,
    );

  const head = position.commit ?? (await emptyTree(git));
  const tree = await merged(
    user,
    { base: draft.onto, ours: head, theirs: draft.commit },
    "Your latest commits",
  );
  if (tree === (await treeOf(git, head))) return committed(undefined);
  const content = { tree, parent: position.commit, message: draft.message };
  const made = await commitSigned(workspace, user, content, timeoutMs);
  // A passphrase takes a while, in which the user may have committed or switched.
  if (!isSame(position, await readPosition(user))) return commitDraft(workspace, user, draft, timeoutMs);

  await writeRecord(recordOf(workspace), { ...draft, made });
  await addToIndex(workspace, user, { from: head, to: tree });
  const reflog = `commit: ${oneLine(draft.message.split("\n", 1)[0] ?? "", 200)}`;
  await git.run(["update-ref", "-m", reflog, "HEAD", made, position.commit ?? ""]);
  return committed(made);
}

/** Merges the commit's difference into the user's index, so that it then differs from HEAD as it did before. */
async function addToIndex(
  { paths }: LocalWorkspace,
  user: UserGit,
  { from, to }: { from: string; to: string },
): Promise<void> {
  const source = { git: user.git, scratch: paths.scratch, seed: join(user.gitDir, "index") };
  const written = await withScratchIndex(source, (copy) => copy.attempt(["write-tree", "--missing-ok"]));
  if (written.code !== 0) throw new RelayError("CONFLICT", "Your index has conflicts. Resolve them first.");
  const staged = written.stdout.toString().trim();
  const tree = await merged(user, { base: from, ours: staged, theirs: to }, "Your staged edits");
  const [files, entries] = await Promise.all([
    pathsBetween(user.git, staged, tree),
    entriesOf(user.git, tree),
  ]);
  const git = user.git.withSettings(["core.sparseCheckout=true"]);
  // In one write, since after a crash half of a rename would conflict with the whole. Mode 0 removes an entry.
  const removals = files.flatMap((path) =>
    entries.has(path) ? [] : { mode: "0", id: "0".repeat(tree.length), path },
  );
  await setEntries(git, [...removals, ...files.flatMap((path) => entries.get(path) ?? [])]);
  await git.attempt(["update-index", "-q", "--refresh"]);
}

async function merged(
  { git }: UserGit,
  sides: { base: string; ours: string; theirs: string },
  ours: string,
): Promise<string> {
  const { tree, conflicts } = await mergeTrees(git, sides);
  if (conflicts.length === 0) return tree;
  throw new RelayError(
    "CONFLICT",
    `${ours} overlap the change in ${listedFiles(conflicts.map(conflictPath))}.`,
  );
}

function isSame(one: Position, other: Position): boolean {
  return one.branch === other.branch && one.commit === other.commit && one.operation === other.operation;
}
