import { join } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { encodeName } from "./file-names.ts";
import { removeAll } from "./files.ts";
import { fixedVariables, overrides } from "./git.ts";
import type { LocalWorkspace } from "./local-workspace.ts";

/** The command that merges the run's work into the user's files, with markers where the two conflict. */
export function takeCommand({ paths }: LocalWorkspace): string {
  return `git --git-dir ${quote(paths.repository)} take-change`;
}

/**
 * Defines that command in the run's repository, and returns it. It merges there, with the user's files as they are
 * when it runs, so it needs neither the relay nor a repository of theirs, and writes nothing to their `.git`.
 * `obstacles` are files of the user's that lie in the change's way. They take part, so that none is overwritten.
 */
export async function writeTakeCommand(
  workspace: LocalWorkspace,
  obstacles: readonly string[] = [],
): Promise<string> {
  const { git, base, paths, source } = workspace;
  const variables = {
    ...fixedVariables,
    GIT_DIR: paths.repository,
    GIT_WORK_TREE: source.root,
    GIT_INDEX_FILE: join(paths.repository, "take-change.index"),
    GIT_LITERAL_PATHSPECS: "1",
  };
  const run = ["git", ...[...overrides, ...source.diskSettings].map((setting) => `-c ${inSh(setting)}`)].join(
    " ",
  );
  const listObstacles = obstacles.map((path) => ` printf '%s\\0' ${inSh(path)};`).join("");
  const script = `# Merges the work of ${workspace.runId} into the project's files.
set -e
${Object.entries(variables)
  .map(([name, value]) => `export ${name}=${inSh(value)}`)
  .join("\n")}
run() { ${run} "$@"; }
cd "$GIT_WORK_TREE"
if run diff-tree --quiet ${base} HEAD --; then echo "The run has merged no change."; exit; fi
run read-tree ${base}
{ run diff-tree -r -z --name-only ${base} HEAD --;${listObstacles} } |
  xargs -0 git -c core.fsmonitor=false ls-files -z --cached --others -- |
  run update-index --add --remove --replace -z --stdin
run cherry-pick --no-commit "$(run commit-tree --no-gpg-sign -p ${base} -m "The team's change" 'HEAD^{tree}')"
echo "The change is in your files."
`;
  await writeFileAtomic(join(paths.repository, "take-change.sh"), encodeName(script));
  await removeAll(join(paths.repository, "config.lock"));
  await git.run(["config", "alias.take-change", '!sh "$GIT_DIR/take-change.sh"']);
  return takeCommand(workspace);
}

/** For the user's shell, which on Windows is PowerShell. */
function quote(word: string): string {
  if (/^[\w./-]+$/.test(word)) return word;
  return process.platform === "win32" ? `'${word.replaceAll("'", "''")}'` : inSh(word);
}

function inSh(word: string): string {
  return `'${word.replaceAll("'", "'\\''")}'`;
}
