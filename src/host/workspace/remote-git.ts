import { repositoryName } from "../../client/repository-name.ts";
import { RelayError } from "../../contract/errors.ts";
import type { Environment } from "../../contract/home.ts";
import { Git } from "./git.ts";

/** Git that gives up on a transfer which has stalled for a minute. */
export function gitIn(folder: string, env: Environment): Git {
  return Git.in(folder, env).withSettings(["http.lowSpeedLimit=1", "http.lowSpeedTime=60"]);
}

/** For a command that talks to a remote. Its error says `what` could not be done, and holds no password. */
export async function onRemote(git: Git, args: string[], what: string, input?: string): Promise<string> {
  const { code, stdout, stderr } = await git.attempt(args, input);
  if (code === 0) return stdout.toString();
  const said = stderr.replace(/\/\/[^/\s]*@/g, "//").trim();
  throw new RelayError("CONFLICT", `Could not ${what}: ${said.slice(-1000)}`);
}

/** The commits of a remote's branches and tags, by the ref's full name. With `pattern`, only those that match. */
export async function remoteRefs(git: Git, remote: string, pattern?: string): Promise<Map<string, string>> {
  const args = ["ls-remote", "--heads", "--tags", "--", remote, ...(pattern ? [pattern] : [])];
  const lines = (await onRemote(git, args, "read the remote")).split("\n").filter(Boolean);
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
