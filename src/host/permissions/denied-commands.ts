import { whyGhIsDenied } from "./gh-commands.ts";
import { type GitAccess, whyGitIsDenied } from "./git-commands.ts";
import { killsBlindly } from "./kill-commands.ts";
import { parseShellLine, type ShellLine, type SimpleCommand } from "./shell-line.ts";

/** These never run one of their arguments. Any other program may, as `env`, `xargs` and `npx` do. */
const runsNoArgument = new Set(
  "[ cat cd chmod cp diff echo grep head ln ls man mkdir mv printf rg rm tail test touch type wc which".split(
    " ",
  ),
);
const shell = /^(ba|da|k|z|a)?sh$/;
const relayCommand = /^(opencode-)?team-relay(@.*)?$/;
const DEEPEST_NESTING = 8;

/** A line, and the lines that it hands to `sh -c`, `eval` and the like. */
export function linesIn(line: string, depth = 0): ShellLine[] {
  const parsed = parseShellLine(line);
  const inner = depth < DEEPEST_NESTING ? parsed.commands.flatMap(scriptsOf) : [];
  return [parsed, ...inner.flatMap((script) => linesIn(script, depth + 1))];
}

/** Why no worker with that access may run the command, as a clause. Undefined if it may. */
export function whyCommandIsDenied({ words }: SimpleCommand, access: GitAccess): string | undefined {
  const programs = programsIn(words);
  for (const [at, program] of programs.entries()) {
    const args = words.slice(at + 1);
    const reason =
      (program === "git" && whyGitIsDenied(args, access)) || (program === "gh" && whyGhIsDenied(args));
    if (reason) return reason;
  }
  // After `git`, the name is a file's.
  const beforeGit = programs.includes("git") ? programs.slice(0, programs.indexOf("git")) : programs;
  if (killsBlindly(beforeGit, words))
    return "it may end the user's processes too, so end your own with `kill <pid>`";
  return beforeGit.some((program) => relayCommand.test(program))
    ? "only a user may run the team-relay command"
    : undefined;
}

/** Each word that may be run, as a program's name. */
function programsIn(words: readonly string[]): string[] {
  const names = words.map((word) => word.replace(/^.*[\\/]/s, "").replace(/\.(exe|cmd|js)$/i, ""));
  return runsNoArgument.has(names[0] ?? "") ? names.slice(0, 1) : names;
}

function scriptsOf({ words, input }: SimpleCommand): readonly string[] {
  const programs = programsIn(words);
  if (programs[0] === "eval") return [words.slice(1).join(" ")];
  if (programs[0] === "git" && words.includes("foreach")) return words.slice(words.indexOf("foreach") + 1);
  const at = programs.findIndex((program) => shell.test(program));
  if (at < 0) return [];
  const args = words.slice(at + 1);
  const option = args.findIndex((arg) => /^-[a-z]*c[a-z]*$/.test(arg));
  if (option < 0) return input;
  return args
    .slice(option + 1)
    .filter((arg) => !arg.startsWith("-"))
    .slice(0, 1);
}
