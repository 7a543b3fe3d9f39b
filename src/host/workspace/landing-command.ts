import { commitTree, isAncestor } from "./history.ts";
import { type Site, setRef } from "./site.ts";

export interface Prospect {
  readonly tip: string;
  readonly touched: readonly string[];
  /** A tree that has the touched paths as they are on the user's disk. */
  readonly current: string;
  readonly obstacles: readonly string[];
}

/** Holds the run's whole change as one commit on top of its base. */
export function resultRef({ paths }: Site): string {
  return `refs/team-relay/${paths.tag}/result`;
}

/**
 * How the user takes the change by hand. `git merge` will not do with uncommitted work in the base, which it
 * would commit, or in the files, which it refuses. A cherry-pick merges into the index instead, and leaves
 * conflict markers, once the files that it touches are staged.
 */
export async function landingCommand(
  site: Site,
  { tip, touched, current, obstacles }: Prospect,
): Promise<string> {
  const { git, workspace, repository } = site;
  const invoke = repository.prefix ? `git -C ${quote(repository.root)}` : "git";
  const differing = new Set(await git.list(["diff-index", "--cached", "--name-only", "-z", current, "--"]));
  const unstaged = [...obstacles, ...touched.filter((path) => differing.has(path))];
  const mergeable =
    unstaged.length === 0 &&
    (await isAncestor(git, workspace.base, "HEAD")) &&
    (await git.holds(["diff-index", "--cached", "--quiet", "HEAD", "--"]));
  if (mergeable) return `${invoke} merge ${workspace.branch}`;

  const whole = await commitTree(git, `${tip}^{tree}`, [workspace.base], `The change of ${workspace.branch}`);
  await setRef(site, resultRef(site), whole);
  const pick = `${invoke} cherry-pick --no-commit ${resultRef(site)}`;
  if (unstaged.length === 0) return pick;
  const pathspecs = [...new Set(unstaged)].map((path) =>
    quote(/^:|[*?[\\]/.test(path) ? `:(literal)${path}` : path),
  );
  return `${invoke} add --force -- ${pathspecs.join(" ")} && ${pick}`;
}

/** On Windows this is PowerShell's quoting. */
function quote(word: string): string {
  if (/^[\w./-]+$/.test(word)) return word;
  return `'${word.replaceAll("'", process.platform === "win32" ? "''" : "'\\''")}'`;
}
