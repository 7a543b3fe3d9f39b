import { realpath } from "node:fs/promises";
import type { ImportedChange } from "../../contract/cluster.ts";
import { RelayError } from "../../contract/errors.ts";
import type { Pushed } from "../../contract/pull-requests.ts";
import { oneLine } from "../../contract/text.ts";
import type { Workspace } from "../../contract/workspace.ts";
import { printable } from "../file-names.ts";
import { removeAll, writeRecord } from "../files.ts";
import { requireHead } from "../forge/publish.ts";
import { restoreProjectIndex, storeProjectIndex } from "./cached-index.ts";
import { checkedOutTree } from "./commits/committed-tree.ts";
import { saveRecoveryRef } from "./commits/user-refs.ts";
import { inheritAll, isMerged, rebased } from "./continuation.ts";
import { resolveRevision } from "./git/history.ts";
import { fromUserCommits, inherit, type Parent, type Start } from "./inheritance.ts";
import { requireIsolable } from "./isolation.ts";
import { commitBase, snapshotOf } from "./landing/base-move.ts";
import { describeOperation, readPosition } from "./landing/position.ts";
import { writeTakeCommand } from "./landing/take-command.ts";
import {
  branchRef,
  type HostEnvironment,
  type LocalWorkspace,
  type Repositories,
  repositoriesOf,
  setHead,
  setRef,
} from "./local-workspace.ts";
import { projectTree } from "./project-tree.ts";
import { readWorkspaceRecord } from "./record.ts";
import { createRunRepository } from "./run-repository.ts";
import { findSource, realFolder, type UserGit } from "./source.ts";
import { carryInto } from "./worktrees/extras.ts";
import { recordLayout } from "./worktrees/layout.ts";
import { noteInheritedConflicts } from "./worktrees/unfinished-work.ts";
import { checkOut, inWorktree } from "./worktrees/worktree.ts";

const SHOWN_SUBJECTS = 6;

export interface OpenRequest {
  readonly runId: string;
  readonly project: string;
  /** Any text. The branch is named after its first words. */
  readonly name: string;
  readonly isolation: "worktree" | "none";
  /** Globs of ignored files for the planner's directory, relative to the project. */
  readonly carry?: readonly string[];
  /** Takes all of the parent's work, handed in or not, and puts it on the user's files or leaves it on its base. */
  readonly followUp?: "on_files" | "on_base" | undefined;
  /** The change is for this branch. Without a parent, the workspace starts from its tip on the remote. */
  readonly continues?: Pushed | undefined;
  readonly imports?: ImportedChange | undefined;
}

/** The record is written last. Until then nothing builds on what is there, so a second attempt starts afresh. */
export async function openWorkspace(
  host: HostEnvironment,
  request: OpenRequest,
  earlier?: Parent,
): Promise<Workspace> {
  const { runId, isolation, followUp } = request;
  const known = await readWorkspaceRecord(host.home, runId);
  if (known && !known.discarded) return known.workspace;

  const project = await realFolder(request.project);
  const source = await findSource(project, host.env);
  if (isolation === "worktree") await requireIsolable(source, host);
  const repositories = repositoriesOf(host, runId, source);
  const { paths, user } = repositories;
  const isTaken = followUp && earlier && !request.continues && (await isMerged(repositories, earlier));
  const parent = isTaken ? undefined : earlier;
  try {
    await removeAll(paths.state);
    const position = followUp === "on_base" && parent ? parent.workspace.position : await readPosition(user);
    // The parent's change was not made for a rebase that has begun since.
    if (parent && describeOperation(parent.workspace.position, position)) position.operation = undefined;
    // Fetched first, so that the run's repository has it.
    const remoteTip =
      request.continues && !parent ? await requireHead({ ...host, ...source }, request.continues) : undefined;
    const lastCommit = await createRunRepository(repositories);
    const { base, tip, ...taken } = await (remoteTip && user
      ? startFromCommit(repositories, user, remoteTip)
      : startOf(repositories, request, lastCommit, parent));
    const mode = isolation === "worktree" ? "worktree" : "in-place";
    const local: LocalWorkspace = { ...repositories, ...taken, project, mode, base, position };
    const rest = mode === "worktree" ? await isolate(local, tip, request) : await saveRecoveryRef(local);
    if (followUp && parent) await noteInheritedConflicts(local, tip);
    const workspace: Workspace = { runId, project, mode, base, ...rest, ...(await styleOf(local)) };
    await writeRecord(paths.record, { workspace, source, position, ...taken });
    return workspace;
  } catch (error) {
    // The hub knows of no workspace, so it would never ask for these to be removed.
    await Promise.all([removeAll(paths.state), removeAll(paths.worktrees)]);
    throw error;
  }
}

async function styleOf({ user, head }: LocalWorkspace): Promise<Pick<Workspace, "recentSubjects">> {
  if (!user) return {};
  const log = [
    "log",
    "-z",
    "--no-merges",
    "--no-show-signature",
    `--max-count=${SHOWN_SUBJECTS}`,
    "--format=%s",
  ];
  const subjects = head ? await user.git.list([...log, head, "--"]) : [];
  return { recentSubjects: subjects.map((subject) => oneLine(printable(subject), 100)) };
}

async function startOf(
  repositories: Repositories,
  { isolation, followUp, imports }: OpenRequest,
  lastCommit: string | undefined,
  parent: Parent | undefined,
): Promise<Start> {
  if (imports && repositories.user)
    return fromUserCommits(repositories, repositories.user, imports.base, imports.commit);
  if (!parent) return startFromUserTree(repositories, lastCommit, isolation);
  if (!followUp) return inherit(repositories, parent);
  if (isolation === "none") {
    const { runId } = parent.workspace;
    const message = `The work of ${runId} is not in your files, and "isolation": "none" works only there. Remove that setting, or first take the work: \`team-relay status ${runId}\` says how.`;
    throw new RelayError("CONFLICT", message);
  }
  const inherited = await inheritAll(repositories, parent);
  if (followUp === "on_base") return inherited;
  return rebased(repositories, inherited, await startFromUserTree(repositories, lastCommit, isolation));
}

async function startFromCommit(repositories: Repositories, user: UserGit, head: string): Promise<Start> {
  const baseTakenAt = Date.now();
  const tree = await checkedOutTree(repositories, user, head, await snapshotOf(repositories));
  const base = await commitBase(repositories, head, tree);
  return { head, base, baseTakenAt, tip: base };
}

async function startFromUserTree(
  repositories: Repositories,
  head: string | undefined,
  isolation: OpenRequest["isolation"],
): Promise<Start> {
  const baseTakenAt = Date.now();
  if (head) await restoreProjectIndex(repositories, head);
  const tree = await (isolation === "worktree" ? snapshotOf(repositories) : projectTree(repositories));
  if (head) await storeProjectIndex(repositories);
  const base = await commitBase(repositories, head, tree);
  return { head, base, baseTakenAt, tip: base };
}

/** The planner's directory gets no setup, so that the planner can start while the others are being set up. */
async function isolate(
  workspace: LocalWorkspace,
  tip: string,
  { name, carry = [] }: OpenRequest,
): Promise<Pick<Workspace, "branch" | "plannerDirectory" | "takeCommand">> {
  const branch = await branchName(workspace, name);
  await setRef(workspace, branchRef({ branch }), tip);
  await setHead(workspace, branchRef({ branch }));
  await recordLayout(workspace);
  const plannerDirectory = await inWorktree(workspace, "plan", async (worktree) => {
    await checkOut(worktree, tip);
    await worktree.save({ extras: await carryInto(workspace, worktree.folder, carry) });
    return realpath(worktree.directory);
  });
  return { branch, plannerDirectory, takeCommand: await writeTakeCommand(workspace) };
}

/** The first words of a text, as part of a branch's name. */
export function slugOf(name: string): string {
  const words = name
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .toLowerCase()
    .match(/[a-z0-9]+/g) ?? ["run"];
  return words.join("-").slice(0, 40).replace(/-$/, "");
}

async function branchName({ user, paths }: Repositories, name: string): Promise<string> {
  // Git cannot hold both a branch `team` and branches below it.
  const separator = user && (await resolveRevision(user.git, "refs/heads/team")) ? "-" : "/";
  return `team${separator}${slugOf(name)}-${paths.tag}`;
}
