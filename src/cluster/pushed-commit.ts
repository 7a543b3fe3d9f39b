import type { Job } from "../contract/cluster.ts";
import { RelayError } from "../contract/errors.ts";
import type { Environment } from "../contract/home.ts";
import { listed, oneLine } from "../contract/text.ts";
import type { Git } from "../host/workspace/git/git.ts";
import { gitIn, listRemotes, namesOfRemote, onRemote, remoteRefs } from "../host/workspace/git/remote-git.ts";

/** The commit that a remote run starts from. Refuses a checkout that holds work which a worker could not fetch. */
export async function findPushedCommit(
  project: string,
  env: Environment,
  signal?: AbortSignal,
): Promise<Pick<Job, "commit" | "base"> & { names: string[]; isAtRoot: boolean }> {
  const here = gitIn(project, env);
  const [root, commit] = (await answer(here, ["rev-parse", "--show-toplevel", "HEAD"])).split("\n");
  if (!root || !commit)
    refuse(`A remote run starts from a pushed commit, and ${project} is in no git repository that has one.`);
  const git = gitIn(root, env);

  const status = ["status", "--porcelain", "-z", "--no-renames", "--untracked-files=normal"];
  const uncommitted = (await git.list(status)).map((entry) => oneLine(entry.slice(3), 200));
  if (uncommitted.length > 0)
    refuse(
      `A remote run would miss your uncommitted work in ${listed(uncommitted, 10)}. Commit and push it, or put it aside with \`git stash -u\`.`,
    );

  const branch = await answer(git, ["symbolic-ref", "--quiet", "--short", "HEAD"]);
  const remote = await remoteOf(git, branch);
  const refs = await remoteRefs(git, remote, { signal });
  if (!(await isAmong(git, remote, commit, [...new Set(refs.values())], signal)))
    refuse(
      `A remote run would miss your commit ${commit.slice(0, 7)}, which ${remote} does not have. Push it first: git push ${remote} HEAD`,
    );

  const upstream = branch && (await answer(git, ["config", `branch.${branch}.merge`]));
  return {
    names: await namesOfRemote(git, remote),
    commit,
    base: [`refs/heads/${branch}`, upstream].find((ref) => refs.has(ref))?.replace("refs/heads/", ""),
    isAtRoot: (await here.run(["rev-parse", "--show-prefix"])) === "",
  };
}

/** The remote that the branch follows, or else `origin`, or else the only one. */
async function remoteOf(git: Git, branch: string): Promise<string> {
  const remotes = await listRemotes(git);
  const followed = branch && (await answer(git, ["config", `branch.${branch}.remote`]));
  const [only] = remotes.length === 1 ? remotes : [];
  return (
    [followed, "origin"].find((name) => remotes.includes(name)) ??
    only ??
    refuse(
      remotes.length === 0
        ? "A remote run gets its code from a git remote, and this repository has none. Add one with `git remote add`, and push."
        : `It is not clear which remote is meant: ${listed(remotes)}. Choose one with \`git push -u <remote> HEAD\`.`,
    )
  );
}

/** Asks the remote, since a tracking branch may be out of date either way. It changes no ref of the user's. */
async function isAmong(
  git: Git,
  remote: string,
  commit: string,
  tips: string[],
  signal?: AbortSignal,
): Promise<boolean> {
  if (tips.includes(commit)) return true;
  if (tips.length === 0) return false;
  const fetch = ["fetch", "--no-tags", "--no-write-fetch-head", "--no-auto-gc", "--stdin", "--", remote];
  await onRemote(git, fetch, `fetch from ${remote}`, { input: `${tips.join("\n")}\n`, signal });
  const revisions = [commit, ...tips.map((tip) => `^${tip}`)].join("\n");
  return (await git.run(["rev-list", "--max-count=1", "--stdin"], `${revisions}\n`)) === "";
}

/** Empty if git has none. */
async function answer(git: Git, args: string[]): Promise<string> {
  const { code, stdout } = await git.attempt(args);
  return code === 0 ? stdout.toString().trimEnd() : "";
}

function refuse(message: string): never {
  throw new RelayError("INVALID_INPUT", message);
}
