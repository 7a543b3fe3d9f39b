// A new file under an ignore rule works in the worker's directory, and does not land.
import { join, posix } from "node:path";
import escapeStringRegexp from "escape-string-regexp";
import type { Failure } from "../../../contract/checks.ts";
import { printable } from "../../file-names.ts";
import { entryAt } from "../../files.ts";
import { joinFields, splitFields } from "../git/git.ts";
import { addedLines, filesOf, revisionsBetween } from "../git/tree-files.ts";
import type { LocalWorkspace } from "../local-workspace.ts";
import { wasEditedIn } from "./edited-files.ts";
import { dependencyFolders, matchExtras } from "./extras.ts";
import { inWorktree, isIntact, type Worktree, worktreeNumbers } from "./worktree.ts";

export interface IgnoredFile {
  readonly path: string;
  /** The ignore file, and its line that matches. */
  readonly rule: { readonly file: string; readonly pattern: string };
}

/** Unless a worker wrote it with an edit tool, only source code outside the folders of build output counts. */
const sourceFile = /\.([cm]?[jt]sx?|py|rb|php|sh|bash|go|rs|java|kt|cs|swift|exs?|[ch](pp)?|sql|lua|pl)$/;
export const outputFolder =
  /(^|\/)(dist|build|out|obj|coverage|htmlcov|vendor|deps|_build|(__)?generated(__)?|\.[^/]+)\//;
const envFile = /(^|\/)\.env[^/]*$/;
const notCode = /(^|\/)\.[^/]*ignore$|\.(md|txt|rst|png|jpe?g|gif|pdf|zip|gz|wasm|bin)$/;

/** The ignored files that workers made, and that neither the tree nor the user has. */
export async function ignoredWork(workspace: LocalWorkspace, tree: string): Promise<IgnoredFile[]> {
  const found: IgnoredFile[] = [];
  for (const number of await worktreeNumbers(workspace))
    found.push(...(await inWorktree(workspace, number, ignoredIn)));
  if (found.length === 0) return [];
  const tracked = new Set(await filesOf(workspace.git, tree));
  return [...new Map(found.map((file) => [file.path, file])).values()].filter(
    ({ path }) => !tracked.has(path),
  );
}

export async function ignoredIn(worktree: Worktree): Promise<IgnoredFile[]> {
  if (!(await isIntact(worktree))) return [];
  const { workspace, git, folder, state } = worktree;
  const [isExtra, wasEdited] = [matchExtras(state.extras), await wasEditedIn(workspace, folder)];
  const others = await git.list([
    "ls-files",
    "-z",
    "--others",
    ...[...dependencyFolders].map((name) => `--exclude=${name}/`),
  ]);
  const made: string[] = [];
  for (const path of others) {
    const isWork = wasEdited(path) || (sourceFile.test(path) && !outputFolder.test(path));
    if (!isWork || isExtra(path) || envFile.test(path)) continue;
    if (!(await entryAt(join(workspace.source.root, path)))) made.push(path);
  }
  if (made.length === 0) return [];
  const { stdout } = await git.attempt(["check-ignore", "-z", "--verbose", "--stdin"], joinFields(made));
  const fields = splitFields(stdout);
  return fields.flatMap((file, at) => {
    const [pattern = "", path = ""] = fields.slice(at + 2, at + 4);
    return at % 4 === 0 && !pattern.startsWith("!") ? { path, rule: { file, pattern } } : [];
  });
}

/** A failure for each of the files that the change's new lines name, or the output of a check that it broke. */
export async function neededAmong(
  { git, base }: LocalWorkspace,
  tree: string,
  files: readonly IgnoredFile[],
  failingOutput: string,
): Promise<Failure[]> {
  if (files.length === 0) return [];
  const revisions = await revisionsBetween(
    git,
    { from: base, to: tree },
    (path) => path.endsWith(".gitignore") || !notCode.test(path),
  );
  const additions = revisions.map((revision) => ({ path: revision.path, lines: addedLines(revision) }));
  return files.flatMap(({ path, rule }) => {
    const isNamed = namePattern(path);
    // A change that brings the rule itself means the file to stay out.
    const isMeant = additions.some((added) => added.path === rule.file && added.lines.includes(rule.pattern));
    const user = additions.find(
      (added) => !notCode.test(added.path) && added.lines.some((line) => isNamed.test(line)),
    );
    const reason =
      user && !isMeant ? `${user.path} names it` : isNamed.test(failingOutput) && "a failing check names it";
    if (!reason) return [];
    const where =
      rule.file.endsWith(".gitignore") && !posix.isAbsolute(rule.file)
        ? rule.file
        : "the user's git settings";
    return {
      name: printable(`${path} is ignored by git`),
      message: printable(
        `The rule \`${rule.pattern}\` in ${where} ignores ${path}. So it is no part of the change, and the checks ran without it, although ${reason}. If the project needs it, make sure that it is in your directory and run \`git add --force\` on it, or move it. If a build makes it, delete it.`,
      ),
    };
  });
}

/** Its name, or in an import its name without the extension. An index file goes by its folder. */
function namePattern(path: string): RegExp {
  const { base, name, dir } = posix.parse(path);
  const module =
    /^(index|__init__|mod)$/.test(name) || path.endsWith(".go") ? posix.basename(dir) || name : name;
  const imported = `(\\b(import|from|require|mod|include)\\b.*[\\s/."']|^\\s*"[\\w./-]+/)${escapeStringRegexp(module)}(?![\\w-])`;
  return new RegExp(`(?<![\\w.-])${escapeStringRegexp(base)}(?![\\w-])|${imported}`, "m");
}
