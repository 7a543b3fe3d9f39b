import { realpath, stat } from "node:fs/promises";
import { basename, dirname, resolve } from "node:path";
import { z } from "zod";
import { RelayError } from "../../contract/errors.ts";
import type { Environment } from "../../contract/home.ts";
import { ifPresent } from "../files.ts";
import { Git } from "./git/git.ts";

const UserRepository = z.object({
  gitDir: z.string(),
  /** Differs from `gitDir` in a linked worktree. */
  commonDir: z.string(),
});

/** The user's files that a run starts from and lands in. */
export const Source = z.object({
  /** The top of the user's checkout, or the project itself outside git. */
  root: z.string(),
  /** The project's path below the root, as git spells it: empty, or with a trailing slash. */
  prefix: z.string(),
  /** Missing outside git. */
  repository: UserRepository.optional(),
  /** What the user's git knows about their file system, such as `core.filemode=false`. */
  diskSettings: z.array(z.string()).default([]),
});
export type Source = z.infer<typeof Source>;

/** Git in the user's own repository. Whatever writes an index must be given another one. */
export interface UserGit extends z.infer<typeof UserRepository> {
  readonly git: Git;
}

export async function realFolder(project: string): Promise<string> {
  if ((await ifPresent(stat(project)))?.isDirectory()) return realpath(project);
  throw new RelayError("INVALID_INPUT", `${project} is not a folder. Name the folder of a project.`);
}

/** Throws, with git's reason, if there is a repository that git will not open. */
export async function findSource(project: string, env: Environment): Promise<Source> {
  const git = Git.in(project, env);
  const outsideGit = { root: project, prefix: "", diskSettings: [] };
  const found = await git.attempt(["rev-parse", "--show-toplevel"]);
  if (found.stderr.includes("not a git repository (or any")) return outsideGit;
  if (found.code !== 0) {
    const message = `git refuses to work in ${project}:\n${found.stderr.trim()}\nFix that, and start the run again.`;
    throw new RelayError("INVALID_INPUT", message);
  }
  // One call for each, because a folder's name may hold a line break.
  const [gitDir, commonDir, prefix, settings] = await Promise.all([
    git.run(["rev-parse", "--absolute-git-dir"]),
    git.run(["rev-parse", "--git-common-dir"]),
    git.run(["rev-parse", "--show-prefix"]),
    settingsOf(git, /^core\.(filemode|symlinks|ignorecase|precomposeunicode)$/),
  ]);
  // A repository that ignores the project, such as one for dotfiles, would see none of the work.
  if (prefix && (await git.holds(["check-ignore", "--quiet", "."]))) return outsideGit;
  return {
    root: await realpath(found.stdout.toString().replace(/\n$/, "")),
    prefix,
    repository: { gitDir, commonDir: await realpath(resolve(project, commonDir)) },
    diskSettings: settings.map((setting) => setting.join("=")),
  };
}

export async function isUntracked(file: string, env: Environment): Promise<boolean> {
  const real = await realpath(file);
  const listed = await Git.in(dirname(real), env).attempt([
    "ls-files",
    "--error-unmatch",
    "--",
    `:(literal)${basename(real)}`,
  ]);
  // Outside a repository, git fails with another code.
  return listed.code === 1;
}

export function userGitOf({ root, repository }: Source, env: Environment): UserGit | undefined {
  return repository && { ...repository, git: Git.in(root, env).boundTo(repository.gitDir) };
}

/** The settings in effect whose names match, as pairs of name and value. */
export async function settingsOf(git: Git, names: RegExp): Promise<[string, string][]> {
  return (await git.list(["config", "-z", "--list"])).flatMap((entry): [string, string][] => {
    const [name = "", ...value] = entry.split("\n");
    return names.test(name) ? [[name, value.length > 0 ? value.join("\n") : "true"]] : [];
  });
}
