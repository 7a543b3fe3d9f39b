import { readFile, realpath, stat } from "node:fs/promises";
import { join, resolve } from "node:path";
import { z } from "zod";
import { RelayError } from "../../contract/errors.ts";
import type { Environment } from "../../contract/home.ts";
import { ifPresent } from "./files.ts";
import { Git } from "./git.ts";
import { resolveRevision } from "./history.ts";

export const Repository = z.object({
  root: z.string(),
  gitDir: z.string(),
  /** Differs from `gitDir` in a linked worktree. */
  commonDir: z.string(),
  /** The project's path below the root, as git spells it: empty, or with a trailing slash. */
  prefix: z.string(),
});
export type Repository = z.infer<typeof Repository>;

export async function realFolder(project: string): Promise<string> {
  if ((await ifPresent(stat(project)))?.isDirectory()) return realpath(project);
  throw new RelayError("INVALID_INPUT", `${project} is not a folder. Name the folder of a project.`);
}

export async function findRepository(project: string, env: Environment): Promise<Repository | undefined> {
  const git = Git.in(project, env);
  const found = await git.attempt([
    "rev-parse",
    "--show-toplevel",
    "--absolute-git-dir",
    "--git-common-dir",
    "--show-prefix",
  ]);
  const [root, gitDir, commonDir, prefix = ""] = found.stdout.toString().split("\n");
  if (found.code !== 0 || !root || !gitDir || !commonDir) return undefined;
  // A repository that ignores the project, such as one for dotfiles, would see none of the work.
  if (prefix && (await git.holds(["check-ignore", "--quiet", "."]))) return undefined;
  return {
    root: await realpath(root),
    gitDir,
    commonDir: await realpath(resolve(project, commonDir)),
    prefix,
  };
}

export function gitOf(repository: Repository, env: Environment): Git {
  return Git.in(repository.root, env).boundTo(repository.gitDir);
}

/** Why a run cannot have worktrees, as a sentence for the report; undefined if it can. */
export async function whyNotIsolable(
  repository: Repository | undefined,
  env: Environment,
): Promise<string | undefined> {
  if (!repository) return "The project is not in a git repository, or is ignored by the one around it.";
  const git = gitOf(repository, env);
  const [head, version, entries] = await Promise.all([
    resolveRevision(git, "HEAD"),
    git.run(["version"]),
    git.list(["ls-files", "-z", "--stage"]),
  ]);
  if (!head) return "The repository has no commit yet.";
  const [major = 0, minor = 0] = version.match(/\d+/g)?.map(Number) ?? [];
  if (major === 2 && minor < 38) return `Merging worktrees takes git 2.38 or newer, and this is ${version}.`;
  if (entries.some((entry) => entry.startsWith("160000"))) {
    return "The repository has submodules, which a new worktree would lack.";
  }
  if (await usesLfs(repository, entries)) {
    return "The repository uses Git LFS, whose files every worktree would have to fetch or copy.";
  }
  return undefined;
}

async function usesLfs({ root, commonDir }: Repository, entries: string[]): Promise<boolean> {
  const tracked = entries
    .filter((entry) => entry.endsWith("/.gitattributes"))
    .map((entry) => join(root, entry.slice(entry.indexOf("\t") + 1)));
  for (const file of [join(root, ".gitattributes"), join(commonDir, "info", "attributes"), ...tracked]) {
    if (/^[^#\n]*\sfilter=lfs\b/m.test((await ifPresent(readFile(file, "utf8"))) ?? "")) return true;
  }
  return false;
}
