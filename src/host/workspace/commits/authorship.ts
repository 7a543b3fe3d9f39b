import { randomUUID } from "node:crypto";
import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { RelayError } from "../../../contract/errors.ts";
import type { Environment } from "../../../contract/home.ts";
import { clip, duration } from "../../../contract/text.ts";
import { runRecorded } from "../../checks/orphans.ts";
import { removeAll } from "../../files.ts";
import { commandShell, shellQuote } from "../../shell-quote.ts";
import { Git, variablesForGit } from "../git/git.ts";
import { commitTree } from "../git/history.ts";
import type { LocalWorkspace } from "../local-workspace.ts";
import type { Source, UserGit } from "../source.ts";

// Commits in the user's name, and with their signature.

/** Time enough to type a passphrase or touch a key. */
const LONGEST_SIGNING_MS = 2 * 60_000;

export interface Identity {
  readonly name: string;
  readonly email: string;
}

export interface CommitContent {
  readonly tree: string;
  readonly parent: string | undefined;
  readonly message: string;
}

/** The author that `git commit` would name in that checkout. Undefined if it would refuse for lack of one. */
export async function identityIn(root: string, env: Environment): Promise<Identity | undefined> {
  const git = Git.asUser(root, env);
  const author = await git.attempt(["var", "GIT_AUTHOR_IDENT"]);
  const [, name, email = ""] = /^(.+) <(.*)> /.exec(author.stdout.toString()) ?? [];
  return name && (await git.holds(["var", "GIT_COMMITTER_IDENT"])) ? { name, email } : undefined;
}

/** Why no commit can be made there in the user's name, as sentences. */
export async function obstacleToCommits(source: Source, env: Environment): Promise<string | undefined> {
  if (!source.repository) return `${source.root} is not in a git repository.`;
  if (await identityIn(source.root, env)) return undefined;
  return "Git does not know who you are. Set `user.name` and `user.email` with `git config`.";
}

/** An unsigned commit by the user, or by the relay if they have no identity. */
export async function commitUnsigned(
  { source, env }: LocalWorkspace,
  user: UserGit,
  { tree, parent, message }: CommitContent,
): Promise<string> {
  const asUser = Git.asUser(source.root, env).withSettings(["i18n.commitEncoding=UTF-8"]);
  const git = (await identityIn(source.root, env)) ? asUser : user.git;
  return commitTree(git, tree, parent ? [parent] : [], message);
}

/** As `commitUnsigned`, but signed if the user signs their commits. Rejects with CONFLICT if the signing fails. */
export async function commitSigned(
  workspace: LocalWorkspace,
  user: UserGit,
  content: CommitContent,
  timeoutMs: number,
): Promise<string> {
  const { source, env, paths } = workspace;
  const setting = await user.git.attempt(["config", "--type=bool", "commit.gpgSign"]);
  if (setting.stdout.toString().trim() !== "true") return commitUnsigned(workspace, user, content);

  const { tree, parent, message } = content;
  const file = join(paths.scratch, `message-${randomUUID()}`);
  await mkdir(paths.scratch, { recursive: true, mode: 0o700 });
  await writeFile(file, `${message.replaceAll("\0", "").trim()}\n`);
  const parents = parent ? ["-p", parent] : [];
  const words = ["git", "-c", "i18n.commitEncoding=UTF-8", "commit-tree", "-S", ...parents, "-F", file, tree];
  const limit = Math.min(timeoutMs, LONGEST_SIGNING_MS);
  // As a command it has no terminal to ask on, and ends with all that it started.
  const { status, output } = await runRecorded(
    join(paths.commands, "project"),
    words.map((word) => shellQuote(word, commandShell)).join(" "),
    { cwd: source.root, env: variablesForGit(env), timeoutMs: limit },
  ).finally(() => removeAll(file));
  const commit = /([0-9a-f]{40,64})\s*$/.exec(output)?.[1];
  if (status === "passed" && commit) return commit;
  const cause =
    status === "timed_out" ? `It got no answer in ${duration(limit)}.` : clip(output.trim(), 1000);
  throw new RelayError("CONFLICT", `Git could not sign the commit. ${cause}\nUnlock your signing key.`);
}
