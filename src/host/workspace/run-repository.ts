import { copyFile, mkdir, readFile, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { ifPresent, removeAll } from "../files.ts";
import { resolveRevision } from "./git/history.ts";
import { linkObjects } from "./git/objects.ts";
import type { Repositories } from "./local-workspace.ts";
import { settingsOf, type UserGit } from "./source.ts";
import { dependencyFolders } from "./worktrees/extras.ts";

/** Beats every `.gitattributes`, so that a blob is the file's bytes: no line endings changed, and no filter run. */
const KEEP_BYTES = "* -text -filter -ident -working-tree-encoding\n";

/** What builds and tests ask git about a project, and what decides which files it ignores. */
const inheritedSettings = /^(user\.(name|email)|core\.excludesfile|remote\..+\.(url|fetch))$/;

/** What a worktree's `.git` starts with. */
export function worktreeTemplate({ paths }: Repositories): string {
  return join(paths.repository, "worktree-template");
}

/** Holds the ref of the branch that the user was on. Missing if they were on none. */
export function userBranchFile({ paths }: Repositories): string {
  return join(paths.repository, "user-branch");
}

/**
 * Makes the run's own repository, in place of any half-made one, and returns the user's last commit.
 * It has the user's objects, and none of their hooks. Their repository is only read.
 */
export async function createRunRepository(repositories: Repositories): Promise<string | undefined> {
  const { git, paths, user } = repositories;
  await removeAll(paths.repository);
  await mkdir(join(paths.repository, "info"), { recursive: true, mode: 0o700 });
  const format = user ? [`--object-format=${await user.git.run(["rev-parse", "--show-object-format"])}`] : [];
  await git.run(["init", "--quiet", "--bare", "--template=", ...format]);
  await writeFile(join(paths.repository, "info", "attributes"), KEEP_BYTES);
  if (!user) {
    const exclude = [...dependencyFolders].map((name) => `${name}/\n`).join("");
    await writeFile(join(paths.repository, "info", "exclude"), exclude);
    await writeTemplate(repositories, Buffer.of());
    return undefined;
  }
  await inheritSettings(repositories, user, inheritedSettings);
  const head = await copyUserHistory(repositories);
  const branch = await user.git.attempt(["symbolic-ref", "--quiet", "HEAD"]);
  if (branch.code === 0) await writeFile(userBranchFile(repositories), branch.stdout.toString().trimEnd());
  return head;
}

/** Brings the user's objects and refs into the run's repository, as they are now, and returns their last commit. */
export async function copyUserHistory(repositories: Repositories): Promise<string | undefined> {
  const { paths, user } = repositories;
  if (!user) return undefined;
  // Refs are read before objects are linked, so that none can name a commit that was made in between.
  const [head, refs] = await Promise.all([resolveRevision(user.git, "HEAD"), packedRefsOf(user)]);
  await Promise.all([
    linkObjects(join(user.commonDir, "objects"), join(paths.repository, "objects")),
    copyIfPresent(user.commonDir, paths.repository, "info/exclude"),
    copyIfPresent(user.commonDir, paths.repository, "shallow"),
  ]);
  await writeTemplate(repositories, refs);
  return head;
}

/** The user's branches and tags, as the text of a `packed-refs` file. */
export function packedRefsOf({ git }: UserGit): Promise<Buffer> {
  return git.bytes([
    "for-each-ref",
    "--format=%(objectname) %(refname)",
    "refs/heads",
    "refs/tags",
    "refs/remotes",
  ]);
}

export async function inheritSettings({ git }: Repositories, user: UserGit, names: RegExp): Promise<void> {
  for (const [name, value] of await settingsOf(user.git, names)) {
    await git.run(["config", "--add", name, value]);
    // The snapshot holds the user's uncommitted files, so no push from a worktree may reach their remote.
    const remote = /^(remote\..+)\.url$/.exec(name)?.[1];
    if (remote) await git.run(["config", `${remote}.pushurl`, "/a-team-worktree-cannot-push"]);
  }
}

/** A worktree's own repository borrows the run's objects, and starts with its settings and the user's refs. */
export async function writeTemplate(repositories: Repositories, refs?: Buffer): Promise<void> {
  const { repository } = repositories.paths;
  const template = worktreeTemplate(repositories);
  for (const folder of ["objects/info", "refs/heads", "hooks"])
    await mkdir(join(template, folder), { recursive: true });
  await writeFile(join(template, "objects/info/alternates"), `${join(repository, "objects")}\n`);
  const config = await readFile(join(repository, "config"), "utf8");
  await writeFile(
    join(template, "config"),
    config.replace("bare = true", "bare = false\n\tlogAllRefUpdates = true"),
  );
  if (refs) await writeFile(join(template, "packed-refs"), refs);
  for (const file of ["info/attributes", "info/exclude", "shallow"])
    await copyIfPresent(repository, template, file);
}

/** Where the file is missing, so is its copy afterwards. */
export async function copyIfPresent(from: string, to: string, file: string): Promise<void> {
  await mkdir(dirname(join(to, file)), { recursive: true });
  await removeAll(join(to, file));
  await ifPresent(copyFile(join(from, file), join(to, file)));
}
