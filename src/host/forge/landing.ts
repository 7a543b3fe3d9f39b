import { defuse } from "../../contract/defuse.ts";
import type { Landing } from "../../contract/landing.ts";
import type { Proposal, Pushed } from "../../contract/pull-requests.ts";
import { listed } from "../../contract/text.ts";
import { printable } from "../file-names.ts";
import { checkedOutTree } from "../workspace/commits/committed-tree.ts";
import {
  deleteUserBranch,
  readUserBranch,
  recordUserBranch,
  tipOfUserBranch,
  type UserBranch,
} from "../workspace/commits/user-refs.ts";
import { isAncestor, pathsBetween } from "../workspace/git/history.ts";
import { moveBase, planRebaseOnto } from "../workspace/landing/base-move.ts";
import { type LandingRequest, land } from "../workspace/landing/landing.ts";
import { writeLandingRecord } from "../workspace/landing/landing-record.ts";
import { type LocalWorkspace, tipOf } from "../workspace/local-workspace.ts";
import type { UserGit } from "../workspace/source.ts";
import { describeProposal } from "./body.ts";
import { findDestination } from "./destination.ts";
import { describeUnpushed, headOf, publish } from "./publish.ts";
import { type Checkout, hasCommit, push, remoteTip } from "./remote.ts";

// `--land pr`: the change is handed over as a branch, and then that is pushed.

export interface PullRequestTerms {
  readonly proposal: Proposal;
  /** The branch of an earlier run, to which this one adds. */
  readonly continues?: Pushed | undefined;
  /** The forge's feedback started the run, and no user. */
  readonly isAutomatic?: boolean | undefined;
}

type InGit = LocalWorkspace & Checkout & { readonly user: UserGit };
type OnBranch = Extract<Landing, { status: "on_branch" }>;
type Outcome = Awaited<ReturnType<typeof land>>;

const ciConfig =
  /^\.((github|gitea|forgejo)\/(workflows|actions)|circleci|buildkite|woodpecker|semaphore|teamcity|tekton|azure-pipelines)\/|(^|\/)(Jenkinsfile[^/]*|\.?(gitlab-ci|travis|drone|woodpecker|cirrus|appveyor|azure-pipelines|bitbucket-pipelines|cloudbuild|buildspec|action)\.ya?ml)$/i;

export function landAsPullRequest(
  workspace: LocalWorkspace,
  { message, ...terms }: LandingRequest,
  { proposal, continues, isAutomatic = false }: PullRequestTerms,
  signal?: AbortSignal,
): Promise<Outcome> {
  const { user, source } = workspace;
  const request = { ...terms, message: message && defuse(message) };
  if (!user) return land(workspace, request, signal);
  const inGit = { ...workspace, user, root: source.root };
  return continues
    ? addToBranch({ ...inGit, isAutomatic }, request, continues, signal)
    : pushNewBranch(inGit, request, proposal, signal);
}

async function pushNewBranch(
  workspace: InGit,
  request: LandingRequest,
  proposal: Proposal,
  signal: AbortSignal | undefined,
): Promise<Outcome> {
  const { user, position } = workspace;
  // A branch that may have been pushed is not made anew, though the user has committed since.
  const isRepeated = (await currentBranch(workspace)) !== undefined;
  const landing = await land(workspace, isRepeated ? { ...request, ifMoved: "land" } : request, signal);
  const made = await currentBranch(workspace);
  if (landing.status !== "on_branch" || !made?.onto) return landing;

  const { name: branch, commit, onto } = made;
  const destination = await findDestination(workspace, position.branch);
  const unpushed = await describeUnpushed(workspace, destination.base, onto);
  if (unpushed) return postpone(landing, unpushed);
  const subject = await user.git.run(["log", "-1", "--no-show-signature", "--format=%s", commit, "--"]);
  const text = describeProposal(subject, proposal);
  return finish(workspace, { ...(await publish(workspace, { ...destination, branch, commit, text })), onto });
}

async function addToBranch(
  workspace: InGit & { readonly isAutomatic: boolean },
  request: LandingRequest,
  pushed: Pushed,
  signal: AbortSignal | undefined,
): Promise<Outcome> {
  if (workspace.update) return workspace.update;
  const earlier = await currentBranch(workspace);
  if (earlier && (await hasCommit(workspace, pushed, earlier.commit)))
    return adopt(workspace, earlier, pushed);

  const head = await headOf(workspace, pushed);
  const moved =
    "commit" in head && head.commit !== workspace.head ? await moveTo(workspace, head.commit) : workspace;
  if (moved.update) return moved.update;
  // With no position, the commit goes on the remote's tip whatever the user has checked out.
  const landing = await land({ ...moved, position: {} }, { ...request, ifMoved: "land" }, signal);
  const made = await currentBranch(moved);
  if (landing.status !== "on_branch" || !made) return landing;
  if ("ended" in head)
    return postpone(
      landing,
      `Nothing was pushed. ${head.ended} To have the change in your files, add \`--as apply\` below.`,
    );
  const guarded = workspace.isAutomatic ? await changedCiConfig(moved) : [];
  if (guarded.length > 0)
    return postpone(
      landing,
      `Nothing was pushed. The change edits ${listed(guarded)}, which decides what runs with your CI's secrets, and no user asked for this run. Read the change first.`,
    );

  try {
    await push(moved, pushed, made.commit);
  } catch (error) {
    if ((await remoteTip(moved, pushed)) === head.commit) throw error;
    // Somebody else has pushed in the meantime.
    return addToBranch({ ...workspace, ...moved }, request, pushed, signal);
  }
  return adopt(moved, made, head.pushed);
}

async function changedCiConfig(workspace: LocalWorkspace): Promise<string[]> {
  const paths = await pathsBetween(workspace.git, workspace.base, await tipOf(workspace));
  return paths.filter((path) => ciConfig.test(path)).map(printable);
}

/** Makes that commit the base, as a landing does with a user's tree that has moved. */
async function moveTo(workspace: InGit, commit: string): Promise<InGit> {
  const tree = await checkedOutTree(workspace, workspace.user, commit, workspace.base);
  const rebase = await planRebaseOnto(workspace, await tipOf(workspace), tree, Date.now());
  const moved = await moveBase(workspace, rebase, { commit });
  return { ...workspace, ...moved, user: workspace.user };
}

/** The user keeps one local branch for the pull request. It moves forward unless they are on it or have added to it. */
async function adopt(workspace: InGit, made: UserBranch, pushed: Pushed): Promise<Landing> {
  const { user } = workspace;
  const { branch: name, onto = made.onto } = pushed;
  const local = await tipOfUserBranch(user, name);
  if (!local || (await isAncestor(user.git, local, made.commit)))
    await user.git.attempt(["branch", "--force", "--", name, made.commit]);
  if (made.name !== name) await deleteUserBranch(user, made);
  await recordUserBranch(workspace, { ...made, name, onto });
  return finish(workspace, pushed);
}

async function finish(workspace: InGit, pushed: Pushed): Promise<Landing> {
  await writeLandingRecord(workspace, { tip: await tipOf(workspace), applied: false, mergeable: true });
  return { status: "on_branch", branch: pushed.branch, command: `git switch ${pushed.branch}`, pushed };
}

function postpone({ branch, command }: OnBranch, reason: string): Landing {
  return { status: "postponed", branch, command, reason };
}

/** The branch that was handed over for the run's work as it is now. */
async function currentBranch(workspace: LocalWorkspace): Promise<UserBranch | undefined> {
  const branch = await readUserBranch(workspace);
  return branch?.tip === (await tipOf(workspace)) ? branch : undefined;
}
