import { RelayError } from "../../contract/errors.ts";
import type { RemoteBranch } from "../../contract/pull-requests.ts";
import { Git } from "../workspace/git/git.ts";
import { listRemotes } from "../workspace/git/remote-git.ts";
import { settingsOf } from "../workspace/source.ts";
import { type Checkout, defaultBranchOf, remoteTip } from "./remote.ts";

/** The remote that gets a new branch, and the branch that it is to be merged into. They differ with a fork. */
export interface Destination {
  readonly remote: string;
  readonly base: RemoteBranch;
}

/** Throws unless there is somewhere to push to. It contacts nobody. */
export async function requireRemote(checkout: Checkout): Promise<[string, ...string[]]> {
  const [first, ...others] = await listRemotes(Git.in(checkout.root, checkout.env));
  if (first) return [first, ...others];
  throw new RelayError(
    "INVALID_INPUT",
    `A pull request needs a git remote, and ${checkout.root} has none. Add one with \`git remote add origin <URL>\`, or use \`--land branch\`.`,
  );
}

/** Where `git push` and `git pull` would go from the user's branch. Failing that, the remote's default branch. */
export async function findDestination(checkout: Checkout, userBranch = ""): Promise<Destination> {
  const name = userBranch.replace(/^refs\/heads\//, "");
  const remotes = await requireRemote(checkout);
  const settings = new Map(
    await settingsOf(Git.in(checkout.root, checkout.env), /^(branch\.|remote\.pushdefault$)/),
  );
  const remoteIn = (key: string): string | undefined => remotes.find((each) => each === settings.get(key));
  const pulled = remoteIn(`branch.${name}.remote`);
  const pushed = remoteIn(`branch.${name}.pushremote`) ?? remoteIn("remote.pushdefault");
  const upstream = pulled ?? pushed ?? (remotes.includes("origin") ? "origin" : remotes[0]);
  const remote = pushed ?? upstream;

  const tracked = pulled && settings.get(`branch.${name}.merge`)?.replace(/^refs\/heads\//, "");
  const base = { remote: upstream, branch: tracked || name };
  if (base.branch && (await remoteTip(checkout, base))) return { remote, base };
  return { remote, base: { remote: upstream, branch: (await defaultBranchOf(checkout, upstream)) ?? name } };
}
