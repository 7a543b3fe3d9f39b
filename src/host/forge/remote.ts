import { RelayError } from "../../contract/errors.ts";
import type { Environment } from "../../contract/home.ts";
import type { RemoteBranch } from "../../contract/pull-requests.ts";
import { type DetachedExit, runDetached } from "../workspace/git/detached-git.ts";
import { Git, variablesForGit } from "../workspace/git/git.ts";
import { isAncestor } from "../workspace/git/history.ts";
import { errorOutput, isFetched, parseRefs } from "../workspace/git/remote-git.ts";
import { findRepository, type Repository } from "./servers.ts";

const TOKEN_VARIABLE = "TEAM_RELAY_FORGE_TOKEN";

/** A repository on this machine, and the variables of its user. */
export interface Checkout {
  readonly root: string;
  readonly env: Environment;
}

/** The repository on a forge that a remote stands for. */
export async function repositoryOf({ root, env }: Checkout, remote: string): Promise<Repository | undefined> {
  const git = Git.in(root, env);
  // As it is written, and after `insteadOf`: either may be a short name or a mirror.
  for (const args of [
    ["remote", "get-url", "--push", "--", remote],
    ["config", "--get", `remote.${remote}.url`],
  ]) {
    const found = await findRepository((await git.attempt(args)).stdout.toString().trim(), env);
    if (found) return found;
  }
  return undefined;
}

/** The commit at the branch's tip now, or undefined if the remote has no such branch. */
export async function remoteTip(
  checkout: Checkout,
  { remote, branch }: RemoteBranch,
): Promise<string | undefined> {
  const ref = `refs/heads/${branch}`;
  return parseRefs(await contact(checkout, remote, ["ls-remote"], ref)).get(ref);
}

export async function defaultBranchOf(checkout: Checkout, remote: string): Promise<string | undefined> {
  const listing = await contact(checkout, remote, ["ls-remote", "--symref"], "HEAD");
  return /^ref: refs\/heads\/(.+)\tHEAD$/m.exec(listing)?.[1];
}

/** Like `remoteTip`, and gets that commit. It moves no ref, since the user's `--force-with-lease` relies on those. */
export async function fetchTip(checkout: Checkout, where: RemoteBranch): Promise<string | undefined> {
  const tip = await remoteTip(checkout, where);
  if (!tip || (await isFetched(Git.in(checkout.root, checkout.env), tip))) return tip;
  const onlyObjects = [
    "--refmap=",
    "--no-tags",
    "--no-prune",
    "--no-write-fetch-head",
    "--no-auto-maintenance",
  ];
  await contact(
    checkout,
    where.remote,
    ["fetch", "--quiet", "--no-recurse-submodules", ...onlyObjects],
    `refs/heads/${where.branch}`,
  );
  return tip;
}

/** Whether the remote's branch has that commit, at its tip or below. */
export async function hasCommit(checkout: Checkout, where: RemoteBranch, commit: string): Promise<boolean> {
  const tip = await fetchTip(checkout, where);
  return tip !== undefined && isAncestor(Git.in(checkout.root, checkout.env), commit, tip);
}

/** Pushes one commit to one branch, and never by force. May be repeated, also after others have added to it. */
export async function push(checkout: Checkout, where: RemoteBranch, commit: string): Promise<void> {
  if (await hasCommit(checkout, where, commit)) return;
  const args = ["push", "--quiet", "--no-follow-tags", "--no-recurse-submodules"];
  try {
    await contact(checkout, where.remote, args, `${commit}:refs/heads/${where.branch}`);
  } catch (error) {
    // The push of a host that was killed goes on, and may have arrived first.
    if (!(await hasCommit(checkout, where, commit).catch(() => false))) throw error;
  }
}

/** Runs git as the user would, with their credentials and hooks. If it has no credentials, it gets the forge's token. */
async function contact(checkout: Checkout, remote: string, command: string[], ref: string): Promise<string> {
  const args = [...command, "--", remote, ref];
  let exit = await runGit(checkout, args);
  if (!exit.ok && /could not read (Username|Password)|Authentication failed/.test(exit.stderr)) {
    const { url, token } = (await repositoryOf(checkout, remote))?.server ?? {};
    if (url && token) {
      const env = { ...checkout.env, [TOKEN_VARIABLE]: token };
      exit = await runGit({ ...checkout, env }, [...offeringTokenTo(url), ...args]);
      exit = { ...exit, stderr: exit.stderr.replaceAll(token, "[masked]") };
    }
  }
  if (exit.ok) return exit.stdout;
  throw new RelayError(
    "FORGE_FAILED",
    `git ${command[0]} failed for the remote ${remote}: ${errorOutput(exit.stderr)}\nFix that, then try again.`,
  );
}

/** Git asks this helper for that server alone. The user's helpers are left out, because they would store the token. */
function offeringTokenTo(url: string): string[] {
  const helper = `!f() { echo username=x-access-token; echo "password=$${TOKEN_VARIABLE}"; }; f`;
  const settings = [
    "credential.helper=",
    `credential.${new URL(url).origin}.helper=${helper}`,
    "http.followRedirects=false",
  ];
  return settings.flatMap((setting) => ["-c", setting]);
}

/** Unlike `Git`, this keeps the user's hooks and settings. */
function runGit({ root, env }: Checkout, args: string[]): Promise<DetachedExit> {
  return runDetached(args, { cwd: root, env: variablesForGit(env) });
}
