import { join } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { encodeName } from "../../file-names.ts";
import { removeAll } from "../../files.ts";
import { shellQuote } from "../../shell-quote.ts";
import { fixedVariables, overrides } from "../git/git.ts";
import type { LocalWorkspace } from "../local-workspace.ts";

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
  const { git, base, paths, source, update } = workspace;
  const variables = {
    ...fixedVariables,
    GIT_DIR: paths.repository,
    GIT_WORK_TREE: source.root,
    GIT_INDEX_FILE: join(paths.repository, "take-change.index"),
    GIT_LITERAL_PATHSPECS: "1",
  };
  const run = [
    "git",
    ...[...overrides, ...source.diskSettings].map((setting) => `-c ${shellQuote(setting)}`),
  ].join(" ");
  const listObstacles = obstacles.map((path) => ` printf '%s\\0' ${shellQuote(path)};`).join("");
  const unresolved =
    update?.status === "conflict"
      ? `printf '%s\\n' "The team had not finished resolving a conflict. Look for conflict markers in:" ${update.files.map((path) => shellQuote(path)).join(" ")}\n`
      : "";
  const script = `# Merges the work of ${workspace.runId} into the project's files.
set -e
${Object.entries(variables)
  .map(([name, value]) => `export ${name}=${shellQuote(value)}`)
  .join("\n")}
run() { ${run} "$@"; }
cd "$GIT_WORK_TREE"
if run diff-tree --quiet ${base} HEAD --; then echo "The run has merged no change."; exit; fi
changed() { run diff-tree -r -z --name-only "$1" "$2" --; }
last() { run rev-parse --quiet --verify "refs/taken/$1" || echo ${base}; }
# The tree $1, with the files in which $3 and $4 differ as $2 has them. No list is empty, which would mean all files.
overlay() (
  export GIT_INDEX_FILE="$GIT_INDEX_FILE.overlay"
  run read-tree "$1"
  { printf '.git\\0'; changed "$3" "$4"; } | run reset --quiet "$2" --pathspec-from-file=- --pathspec-file-nul
  run write-tree
)

run read-tree ${base}
{ changed ${base} HEAD; changed ${base} "$(last theirs)";${listObstacles} } |
  xargs -0 git -c core.fsmonitor=false ls-files -z --cached --others -- |
  run update-index --add --remove --replace -z --stdin
ours=$(run write-tree)
(
  umask 077
  { changed ${base} HEAD;${listObstacles} } |
    run checkout-index --quiet --prefix=${shellQuote(`${paths.replaced}/`)} -z --stdin
) || true # It fails for files that are new, and for those that an earlier take has saved.

# Each file merges from what it was last given, unless the user has undone that since.
from=$(overlay "$(last from)" "$(last theirs)" "$(last ours)" "$ours")
from=$(overlay ${base} "$from" ${base} "$ours")
printf 'update refs/taken/%s %s\\n' from "$from" ours "$ours" theirs "$(run rev-parse 'HEAD^{tree}')" |
  run update-ref --stdin
parent=$(run commit-tree --no-gpg-sign -m "Already taken" "$from")
change=$(run commit-tree --no-gpg-sign -p "$parent" -m "The team's change" 'HEAD^{tree}')
if ! said=$(run cherry-pick --no-commit "$change" 2>&1); then
  conflicts=$(run diff-files --name-only --diff-filter=U | uniq)
  if [ -z "$conflicts" ]; then printf '%s\\n' "$said" >&2; exit 1; fi
  printf 'The change is in your files, but conflicts with your edits. Settle that, and any markers, in:\\n%s\\n' "$conflicts" >&2
  exit 1
fi
echo "The change is in your files."
${unresolved}deleted=$(run diff-index --cached --name-only --diff-filter=D "$ours" --)
if [ -n "$deleted" ]; then
  printf 'It deleted these files. Any that you had not committed are saved in %s:\\n%s\\n' ${shellQuote(paths.replaced)} "$deleted"
fi
`;
  await writeFileAtomic(join(paths.repository, "take-change.sh"), encodeName(script));
  await removeAll(join(paths.repository, "config.lock"));
  await git.run(["config", "alias.take-change", '!sh "$GIT_DIR/take-change.sh"']);
  return takeCommand(workspace);
}

/** For the user's shell, which on Windows is PowerShell. */
function quote(word: string): string {
  return shellQuote(word, process.platform === "win32" ? "powershell" : "sh");
}
