import type { ImportedChange } from "../../contract/cluster.ts";
import { RelayError } from "../../contract/errors.ts";
import type { Environment } from "../../contract/home.ts";
import type { RunStatus } from "../../contract/status.ts";
import type { Git } from "../workspace/git/git.ts";
import { isAncestor } from "../workspace/git/history.ts";
import { gitIn, isFetched, listRemotes, namesOfRemote, onRemote } from "../workspace/git/remote-git.ts";

/** Brings a remote run's accepted commit into the user's repository. What others have added to its branch stays out. */
export async function fetchChange(
  { project, env }: { project: string; env: Environment },
  { runId, remote, detail }: RunStatus,
): Promise<ImportedChange> {
  const { repository = "", commit: base, worker, published } = remote ?? {};
  if (!base || !published) throw new RelayError("CONFLICT", `${runId} has pushed no branch.`);
  const { branch, commit } = published;
  const git = gitIn(project, env);
  const name = await findRemote(git, repository);
  if (!name)
    throw new RelayError("CONFLICT", `${runId} was made for ${repository}. Land it from a checkout of that.`);
  if (!(await isFetched(git, commit)))
    await onRemote(
      git,
      ["fetch", "--quiet", "--no-tags", "--", name, `refs/heads/${branch}`],
      `fetch ${branch}`,
    );
  if (!(await isFetched(git, commit)) || !(await isAncestor(git, base, commit)))
    throw new RelayError(
      "CONFLICT",
      `The branch ${branch} was rewritten, and no longer has the change that was accepted. Merge it by hand.`,
    );
  return { runId, worker, base, commit, message: detail?.commitMessage };
}

async function findRemote(git: Git, repository: string): Promise<string | undefined> {
  const { code, stdout } = await git.attempt(["rev-parse", "--show-toplevel"]);
  if (code !== 0) return undefined;
  const atRoot = git.at(stdout.toString().trimEnd());
  for (const name of await listRemotes(atRoot))
    if ((await namesOfRemote(atRoot, name)).includes(repository)) return name;
  return undefined;
}
