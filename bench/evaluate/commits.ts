import { RelayError } from "../../src/contract/errors.ts";
import type { Environment } from "../../src/contract/home.ts";
import { isTestPath } from "../../src/host/checks/judges.ts";
import { Git } from "../../src/host/workspace/git/git.ts";

export interface PastCommit {
  readonly id: string;
  readonly message: string;
  /** The parent's tree. */
  readonly start: string;
  /** Its own tree. */
  readonly solution: string;
  readonly changedFiles: readonly string[];
}

/** Why one commit cannot be a task, as the rest of a sentence that begins with its name. */
export class UnusableCommit extends Error {}

export async function openRepository(folder: string, env: Environment): Promise<Git> {
  // A partial clone would otherwise download what it lacks into itself.
  const git = Git.in(folder, { ...env, GIT_NO_LAZY_FETCH: "1" });
  const { code, stdout, stderr } = await git.attempt(["rev-parse", "--show-prefix"]);
  if (code === 0 && stdout.toString().trim() === "") return git;
  const cause = code === 0 ? "It is a folder inside one." : stderr.trim();
  throw new RelayError("INVALID_INPUT", `${folder} is not the top folder of a git repository. ${cause}`);
}

export async function readCommit(git: Git, name: string): Promise<PastCommit> {
  const found = await git.attempt([
    "rev-parse",
    "--verify",
    "--quiet",
    "--end-of-options",
    `${name}^{commit}`,
  ]);
  if (found.code !== 0)
    throw new UnusableCommit(`is not a commit of ${git.folder}. Name each by its id, and use no range.`);
  const id = found.stdout.toString().trim();
  const format = ["--no-show-signature", "--encoding=UTF-8", "--format=%P%x00%T%x00%B"];
  const [parents = "", solution = "", message = ""] = (
    await git.run(["log", "-1", ...format, id, "--"])
  ).split("\0");
  if (parents === "")
    throw new UnusableCommit("has no parent to start from. In a shallow clone, fetch more of the history.");
  if (parents.includes(" ")) throw new UnusableCommit("is a merge. Name the commits that it merged.");
  if (message.trim() === "") throw new UnusableCommit("has no message to serve as the task.");

  const start = await git.run(["rev-parse", `${parents}^{tree}`]);
  const changedFiles = await git.list(["diff-tree", "-r", "-z", "--name-only", start, solution]);
  if (!changedFiles.some(isTestPath))
    throw new UnusableCommit("changes no test file, so nothing could judge the result.");
  if (changedFiles.every(isTestPath))
    throw new UnusableCommit("changes only test files, so there is nothing to solve.");
  return { id, message: message.trim(), start, solution, changedFiles };
}
