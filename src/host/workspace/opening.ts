import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Workspace } from "../../contract/workspace.ts";
import { dependencyFolders, isOpenCodeConfig } from "./extras.ts";
import { readRecord, removeAll, writeRecord } from "./files.ts";
import { Git } from "./git.ts";
import { commitTree, resolveRevision, treeOf } from "./history.ts";
import { projectTree } from "./project-tree.ts";
import { findRepository, gitOf, type Repository, realFolder, whyNotIsolable } from "./repository.ts";
import { type Locality, runPaths, type Site, SiteRecord, setRef } from "./site.ts";

export interface OpenRequest {
  readonly runId: string;
  readonly project: string;
  /** Any text. The branch is named after its first words. */
  readonly name: string;
  readonly isolation: "worktree" | "none";
}

type Ground = Omit<Site, "workspace">;

/** The record is written last. Until then nothing builds on the ref, so a second attempt may set it anew. */
export async function openWorkspace({ home, env }: Locality, request: OpenRequest): Promise<Workspace> {
  const paths = runPaths(home, request.runId);
  const known = await readRecord(paths.record, SiteRecord);
  if (known && !known.discarded) return known.workspace;
  if (known) await removeAll(paths.state);

  const project = await realFolder(request.project);
  const found = await findRepository(project, env);
  const whyInPlace = request.isolation === "worktree" ? await whyNotIsolable(found, env) : undefined;
  const repository = found ?? (await createPrivateRepository(Git.in(project, env), paths.privateRepository));
  const ground = { home, env, paths, repository, git: gitOf(repository, env) };

  let workspace: Workspace;
  if (request.isolation === "worktree" && !whyInPlace) {
    // Untracked config often holds keys, and the branch may be pushed. Lanes get copies of it.
    const tree = await projectTree(ground, (path) => isOpenCodeConfig(path, repository.prefix));
    const base = await commitBase(ground, tree);
    const branch = await branchName(ground, request.name);
    await setRef(ground, `refs/heads/${branch}`, base);
    workspace = { runId: request.runId, project, mode: "worktree", base, branch };
  } else {
    const base = await commitBase(ground, await projectTree(ground));
    const recoveryRef = `refs/team-relay/${paths.tag}/recovery`;
    await setRef(ground, recoveryRef, base);
    workspace = {
      runId: request.runId,
      project,
      mode: "in-place",
      base,
      ...(whyInPlace && { whyInPlace }),
      ...(found && { recoveryRef }),
    };
  }
  await writeRecord(paths.record, { workspace, repository });
  return workspace;
}

/** A clean tree needs no commit of its own, and then the branch merges like any other. */
async function commitBase({ git }: Ground, tree: string): Promise<string> {
  const head = await resolveRevision(git, "HEAD");
  if (head && (await treeOf(git, head)) === tree) return head;
  return commitTree(git, tree, head ? [head] : [], "Uncommitted work, as the team found it");
}

async function branchName({ git, paths }: Ground, name: string): Promise<string> {
  const words = name
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .toLowerCase()
    .match(/[a-z0-9]+/g) ?? ["run"];
  const slug = words.join("-").slice(0, 40).replace(/-$/, "");
  // Git cannot hold both a branch `team` and branches below it.
  const separator = (await resolveRevision(git, "refs/heads/team")) ? "-" : "/";
  return `team${separator}${slug}-${paths.tag}`;
}

async function createPrivateRepository(git: Git, gitDir: string): Promise<Repository> {
  await removeAll(gitDir);
  await mkdir(join(gitDir, "info"), { recursive: true, mode: 0o700 });
  await git.run(["init", "--quiet", "--bare", "--template=", gitDir]);
  await writeFile(
    join(gitDir, "info", "exclude"),
    [...dependencyFolders].map((name) => `${name}/\n`).join(""),
  );
  // The copy is the user's only way back, so it keeps their bytes as they are.
  await writeFile(join(gitDir, "info", "attributes"), "* -text -filter -ident -working-tree-encoding\n");
  return { root: git.folder, gitDir, commonDir: gitDir, prefix: "" };
}
