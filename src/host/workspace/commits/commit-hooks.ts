import { access, constants, cp, mkdir, readFile, realpath, symlink, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { namesTest } from "../../../contract/checks.ts";
import type { CommandResult } from "../../../contract/workspace.ts";
import { runRecorded } from "../../checks/orphans.ts";
import type { CommandOptions } from "../../checks/run-command.ts";
import { isInside, realPath } from "../../environment/paths.ts";
import { ifPresent, removeAll } from "../../files.ts";
import { failedInSetup, openCheckDirectory } from "../checking/check-directory.ts";
import { commandOptions } from "../command-options.ts";
import { Git } from "../git/git.ts";
import { commitTree } from "../git/history.ts";
import type { LocalWorkspace } from "../local-workspace.ts";
import { packedRefsOf } from "../run-repository.ts";
import { inWorktree, trackedTree } from "../worktrees/worktree.ts";
import { ownFile } from "../worktrees/worktree-git.ts";
import { identityIn } from "./authorship.ts";
import type { BranchChecks } from "./branch-check.ts";
import { checkedOutTree } from "./committed-tree.ts";
import type { MadeBranch } from "./hand-over.ts";

// The user's hooks judge a commit in the check directory, in a repository made for that. So one that stashes, stages or
// rewrites files meets the team's change alone, and never the user's files, index or stash.

const MESSAGE_FILE = "COMMIT_EDITMSG";

/** The hooks that can stop `git commit`, in its order and with its arguments. */
const hookArguments = {
  "pre-commit": "",
  "prepare-commit-msg": ` -- .git/${MESSAGE_FILE} message`,
  "commit-msg": ` -- .git/${MESSAGE_FILE}`,
};
type HookName = keyof typeof hookArguments;

export interface Hooks {
  readonly folder: string;
  readonly names: readonly HookName[];
}

/** A commit as it is about to be made. */
export interface Proposal extends MadeBranch {
  readonly message: string;
  /** The full ref of the branch that gets it. Missing on a detached HEAD. */
  readonly branch: string | undefined;
}

export interface HookRun {
  /** As the hooks have left it. */
  readonly message: string;
  readonly refusal?: CommandResult;
  /** The directory's files before and after, as trees of the run's repository. */
  readonly trees: { before: string; after: string };
}

/** The user's hooks as their checkout has them now, without those that they have waived. */
export async function findHooks({ source, env }: LocalWorkspace, waived: readonly string[]): Promise<Hooks> {
  const where = ["rev-parse", "--path-format=absolute", "--git-path", "hooks"];
  const folder = await Git.asUser(source.root, env).run(where);
  const names: HookName[] = [];
  for (const name of Object.keys(hookArguments) as HookName[]) {
    const isRunnable = await access(join(folder, name), constants.X_OK).then(
      () => true,
      () => false,
    );
    if (isRunnable && !waived.some((given) => namesTest(given, commandOf(name)))) names.push(name);
  }
  return { folder, names };
}

/** Those of these files of the checkout that are hooks, or lie beside them. */
export async function hookFilesAmong(
  { source }: LocalWorkspace,
  { folder, names }: Hooks,
  paths: readonly string[],
): Promise<string[]> {
  if (names.length === 0) return [];
  // Husky keeps the project's scripts one folder above the hooks that call them.
  const top = realPath(basename(folder) === "_" ? dirname(folder) : folder);
  const targets = await Promise.all(names.map((name) => realpath(join(folder, name))));
  return paths.filter((path) => [top, ...targets].some((each) => isInside(each, join(source.root, path))));
}

/** Runs the hooks in the sandbox, up to the first that refuses. */
export async function runHooks(
  workspace: LocalWorkspace,
  hooks: Hooks,
  proposal: Proposal,
  { timeoutMs, preparation }: Pick<BranchChecks, "timeoutMs" | "preparation">,
  signal: AbortSignal | undefined,
): Promise<HookRun> {
  const { user, commit, tip, message } = proposal;
  const before = await checkedOutTree(workspace, user, commit, tip);
  const files = await commitTree(workspace.git, before, [tip], "The commit, as the hooks see it");
  const needs = { setup: [], carry: [], ...preparation, timeoutMs };

  return inWorktree(workspace, "check", async (worktree) => {
    const { folder } = worktree;
    const opening = await openCheckDirectory(worktree, files, needs, signal);
    if (opening.status === "setup_failed") {
      const refusal = failedInSetup(commandOf(hooks.names[0] ?? "pre-commit"), opening.result);
      return { message, refusal, trees: { before, after: before } };
    }
    try {
      await stage(workspace, folder, hooks, proposal);
      const options = await hookOptions(workspace, folder, timeoutMs, signal);
      let refusal: CommandResult | undefined;
      for (const name of hooks.names) {
        const command = commandOf(name);
        const result = await runRecorded(worktree.commands, command + hookArguments[name], options);
        if (result.status === "passed") continue;
        refusal = { ...result, command };
        break;
      }
      const file = await ownFile(folder, MESSAGE_FILE);
      const edited = file && (await workspace.git.run(["stripspace"], await readFile(file)));
      return { message: edited || message, refusal, trees: { before, after: await trackedTree(worktree) } };
    } finally {
      await removeAll(join(folder, ".git"));
    }
  });
}

function commandOf(name: HookName): string {
  return `git hook run ${name}`;
}

/** Gives the folder a repository with the user's objects, refs and settings, in which the change is staged. */
async function stage(
  { env, source, paths }: LocalWorkspace,
  folder: string,
  hooks: Hooks,
  { user, commit, onto, isFirst, branch, message }: Proposal,
): Promise<void> {
  const gitDir = join(folder, ".git");
  const git = Git.in(folder, env).boundTo(gitDir);
  const format = await user.git.run(["rev-parse", "--show-object-format"]);
  await removeAll(gitDir);
  await git.run(["init", "--quiet", "--template=", `--object-format=${format}`]);
  await mkdir(join(gitDir, "objects", "info"), { recursive: true });
  const stores = [user.commonDir, paths.repository].map((each) => `${join(each, "objects")}\n`);
  await writeFile(join(gitDir, "objects", "info", "alternates"), stores.join(""));
  await writeFile(join(gitDir, "packed-refs"), await packedRefsOf(user));
  for (const name of ["info/attributes", "info/exclude", "shallow"])
    await ifPresent(cp(join(user.commonDir, name), join(gitDir, name)));
  await symlink(join(user.commonDir, "hooks"), join(gitDir, "hooks"), "junction");
  await writeFile(join(gitDir, MESSAGE_FILE), `${message}\n`);

  if (branch) await git.run(["symbolic-ref", "HEAD", branch]);
  if (!isFirst) await git.run(["update-ref", ...(branch ? [] : ["--no-deref"]), "HEAD", onto]);
  await git.run(["read-tree", commit]);
  await git.run(["config", "include.path", join(user.commonDir, "config")]);
  // An identity may depend on the checkout's path, through `includeIf`.
  const identity = await identityIn(source.root, env);
  const own = {
    "core.bare": "false",
    "core.fsmonitor": "false",
    "core.sparseCheckout": "false",
    "core.hooksPath": hooks.folder,
    ...(identity && { "user.name": identity.name, "user.email": identity.email }),
  };
  // Of two values the later counts, so these go in a file that is included after the user's.
  for (const setting of Object.entries(own))
    await git.run(["config", "--file", join(gitDir, "own"), ...setting]);
  await git.run(["config", "--add", "include.path", "own"]);
  await git.attempt(["update-index", "-q", "--refresh"]);
}

async function hookOptions(
  workspace: LocalWorkspace,
  folder: string,
  timeoutMs: number,
  signal: AbortSignal | undefined,
): Promise<CommandOptions> {
  const options = await commandOptions(workspace, realPath(folder), timeoutMs, signal);
  // Checks get `CI=1`, on which many hooks do nothing.
  return { ...options, env: { ...options.env, CI: workspace.env.CI, GIT_EDITOR: ":" } };
}
