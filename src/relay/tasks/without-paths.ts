import { homedir } from "node:os";
import { dirname, relative, resolve } from "node:path";
import escapeStringRegexp from "escape-string-regexp";
import type { Run } from "../../machines/run/run.ts";

/** What makes `/app` the tail of another path, as in `src/app` or `../app`. A flag such as `-I` or a spelt-out `\n` does not. */
const notAfterName = String.raw`(?:(?<![\p{L}\p{N}_.~@-])|(?<=(?:^|\s)-[A-Za-z]|\\[nrt]|\.{3}))`;
/** What makes it the head of another name, as in `/apple` or `/app.js`. A full stop does not. */
const notBeforeName = String.raw`(?![_.-]*[\p{L}\p{N}])`;

/** Workers name the files that they work on by full path, which would show where things lie on this machine. */
export function withoutPaths(run: Run, text: string): string {
  // Where the project lies below the repository's root, so does a worker's directory below its worktree's.
  const upward = relative(run.project, run.root);
  const worktrees = run.slots.flatMap(({ directory }) => (directory ? resolve(directory, upward) : []));
  const patches = run.change ? [dirname(run.change.changes.patchFile)] : [];
  const roots = [...worktrees, ...patches, run.root].map((path) => [path, "."] as const);
  // With its path shortened, that command would not work.
  const { takeCommand } = run.workspace ?? {};
  const where = `\`team-relay status ${run.id}\`, on the machine that ran it, gives the command.`;
  return [...roots, [homedir(), "~"] as const]
    .filter(([path]) => path !== dirname(path))
    .sort(([a], [b]) => b.length - a.length)
    .reduce(
      (rest, [path, short]) => rest.replace(wholePath(path), short),
      takeCommand ? text.replaceAll(takeCommand, where) : text,
    );
}

function wholePath(path: string): RegExp {
  const literal = escapeStringRegexp(path);
  return new RegExp(`${notAfterName}${literal}${notBeforeName}`, "gu");
}
