import { setTimeout as delay } from "node:timers/promises";
import { messageOf, RelayError } from "../../contract/errors.ts";
import type { RunStatus } from "../../contract/status.ts";
import { titleOf } from "../../contract/text.ts";
import { shellQuote } from "../../host/shell-quote.ts";
import type { Git } from "../../host/workspace/git/git.ts";
import { onRemote, remoteRefs } from "../../host/workspace/git/remote-git.ts";
import { slugOf } from "../../host/workspace/opening.ts";
import type { JobLog } from "./job-log.ts";
import type { Lock } from "./lock.ts";
import { asPublished, asUnpublished } from "./presentation.ts";

// However many workers finish a run, the remote takes one result: a push creates the run's branch only if there is
// none. Each worker first writes its result into the job's log, so whoever finds the branch can report for its author.
// Nothing can stop the push of a worker that froze, so a result that arrives when it is no longer wanted is withdrawn.

/** Before each try at the remote or its forge. */
export const PAUSES_MS = [0, 1000, 4000];

interface Remote {
  /** In the run's checkout. */
  readonly git: Git;
  /** The worker's own URL of the repository. A run could have changed the checkout's `origin`. */
  readonly url: string;
  /** Aborts when the worker no longer has the run, so that a silent remote cannot keep it from stopping. */
  readonly signal?: AbortSignal | undefined;
}

export interface Publication extends Remote {
  readonly log: JobLog;
  readonly lock: Lock;
  readonly branch: string;
}

/** Every worker arrives at the same name. */
export function branchOf(runId: string, task: string): string {
  return `team/${slugOf(titleOf(task, 200))}-${runId.replace("run-", "")}`;
}

/** The result that is on the remote already, if there is one. One from before the last amendment is withdrawn. */
export async function findPublished({
  git,
  url,
  signal,
  branch,
  log,
}: Publication): Promise<RunStatus | undefined> {
  const ref = `refs/heads/${branch}`;
  if (!(await remoteRefs(git, url, { pattern: ref, signal })).has(ref)) return undefined;
  await onRemote(git, ["fetch", "--quiet", "--no-tags", "--", url, ref], `fetch ${branch}`, { signal });
  for (const result of await log.read("result")) {
    const commit = result.remote?.published?.commit;
    // Someone may have added to the branch since.
    if (!commit || !(await git.holds(["merge-base", "--is-ancestor", commit, "FETCH_HEAD"]))) continue;
    if ((result.amendments ?? []).length >= (await log.read("amendment")).length) return result;
    await withdraw({ git, url, signal }, [result]);
    return undefined;
  }
  throw new RelayError("CONFLICT", `The remote has a branch ${branch} that no worker of this run made.`);
}

/** Deletes the run's branch from the remote if it is exactly one of these results. One that was added to stays. */
export async function withdraw(remote: Remote, results: readonly RunStatus[]): Promise<void> {
  for (const { branch, commit } of results.flatMap((result) => result.remote?.published ?? [])) {
    const ref = `refs/heads/${branch}`;
    if (
      (await remoteRefs(remote.git, remote.url, { pattern: ref, signal: remote.signal })).get(ref) === commit
    )
      await moveBranch(remote, branch, { from: commit, to: "" });
  }
}

/** The remote refuses unless the branch is at `from`. An empty commit stands for no branch. */
async function moveBranch(
  { git, url, signal }: Remote,
  branch: string,
  { from, to }: { from: string; to: string },
): Promise<void> {
  const ref = `refs/heads/${branch}`;
  const push = ["push", "--quiet", "--no-follow-tags", `--force-with-lease=${ref}:${from}`];
  await onRemote(git, [...push, "--", url, `${to}:${ref}`], `${to ? "push" : "delete"} ${branch}`, {
    signal,
  });
}

/** Pushes an accepted run's branch. Resolves with the run's one result, which may be another worker's. */
export async function publish(publication: Publication, run: RunStatus, local: string): Promise<RunStatus> {
  const { log, lock, git, branch } = publication;
  const commit = await git.run(["rev-parse", "--verify", `refs/heads/${local}`]);
  const result = asPublished(run, { branch, commit });
  await log.add({ result });

  let failure = "";
  for (const pause of PAUSES_MS) {
    await delay(pause);
    await lock.whileHeld(async () => {});
    try {
      await moveBranch(publication, branch, { from: "", to: commit });
      return result;
    } catch (error) {
      failure = messageOf(error);
    }
    const winner = await findPublished(publication).catch(() => undefined);
    if (winner) return winner;
  }
  return asUnpublished(
    run,
    `${failure}\nThe change is kept on ${run.remote?.worker}. Fix the cause, and push it there: git -C ${shellQuote(git.folder)} push origin ${local}:${branch}\nThen fetch that branch and merge it yourself.`,
  );
}
