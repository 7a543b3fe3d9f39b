import { repositoryName } from "../../../client/repository-name.ts";
import { RelayError } from "../../../contract/errors.ts";
import type { Environment } from "../../../contract/home.ts";
import { joinLines } from "../../../contract/text.ts";
import type { DetachedOptions } from "./detached-git.ts";
import { Git } from "./git.ts";

/** Where ssh would have asked on a terminal, its own words do not say what to do. */
const sshAdvice: [RegExp, string][] = [
  [
    /Permission denied \(publickey/,
    "SSH cannot ask for a passphrase here. If your key has one, run `ssh-add`.",
  ],
  [
    /Host key verification failed/,
    "Run `git ls-remote <the remote's URL>` once as this user, and check the host's key.",
  ],
];

/** Git that gives up on a transfer which has stalled for a minute. */
export function gitIn(folder: string, env: Environment): Git {
  return Git.in(folder, env).withSettings(["http.lowSpeedLimit=1", "http.lowSpeedTime=60"]);
}

/** For a command that talks to a remote. Its error says `what` could not be done, and holds no password. */
export async function onRemote(
  git: Git,
  args: string[],
  what: string,
  options?: DetachedOptions,
): Promise<string> {
  const { ok, stdout, stderr } = await git.attemptDetached(args, options);
  if (ok) return stdout;
  throw new RelayError("CONFLICT", `Could not ${what}: ${errorOutput(stderr)}`);
}

/** The end of what git printed, without the user and password of any URL, and with a next step for ssh's errors. */
export function errorOutput(stderr: string): string {
  const printed = stderr
    .replace(/\/\/[^/\s]*@/g, "//")
    .trim()
    .slice(-2000);
  return joinLines([printed, sshAdvice.find(([error]) => error.test(printed))?.[1]]);
}

/** Empty outside a repository. */
export async function listRemotes(git: Git): Promise<string[]> {
  return (await git.attempt(["remote"])).stdout.toString().split("\n").filter(Boolean);
}

/** Whether the repository has that commit, so that it need not be fetched. */
export function isFetched(git: Git, commit: string): Promise<boolean> {
  return git.holds(["cat-file", "-e", `${commit}^{commit}`]);
}

/** The commits of a remote's branches and tags, by the ref's full name. With `pattern`, only those that match. */
export async function remoteRefs(
  git: Git,
  remote: string,
  { pattern, signal }: { pattern?: string; signal?: AbortSignal | undefined } = {},
): Promise<Map<string, string>> {
  const args = ["ls-remote", "--heads", "--tags", "--", remote, ...(pattern ? [pattern] : [])];
  return parseRefs(await onRemote(git, args, "read the remote", { signal }));
}

/** Reads the output of `git ls-remote`. */
export function parseRefs(listing: string): Map<string, string> {
  const lines = listing.split("\n").filter(Boolean);
  return new Map(lines.map((line) => line.split("\t").reverse() as [string, string]));
}

/**
 * The names that a remote's repository may have in a cluster, the likeliest first. With `insteadOf` there are two: the
 * URL as it is written, unless that is a short form such as `gh:acme/shop`, and the one that git contacts.
 */
export async function namesOfRemote(git: Git, remote: string): Promise<string[]> {
  const written = (await git.run(["config", "--get-all", `remote.${remote}.url`])).split("\n", 1);
  const contacted = await git.run(["remote", "get-url", "--", remote]);
  const urls = [...written.filter((url) => !/^[\w-]+:(?!\/\/)/.test(url)), contacted];
  return urls.map((url) => repositoryName(url, git.folder));
}
