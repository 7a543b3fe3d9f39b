import { lstatSync, readlinkSync } from "node:fs";
import { dirname, isAbsolute, join, resolve } from "node:path";
import { expandHome } from "../../contract/home.ts";
import type { PermissionRule } from "../../contract/permissions.ts";
import { oneLine } from "../../contract/text.ts";
import type { Access } from "../../contract/workflows.ts";
import { isInside, realPath } from "../environment/paths.ts";
import { isHidden, type Territory } from "../sandbox/territory.ts";
import { linesIn, whyCommandIsDenied } from "./denied-commands.ts";
import type { GitAccess } from "./git-commands.ts";
import { actionFor } from "./matching.ts";
import type { ShellLine } from "./shell-line.ts";

/** What a tool call would do, in no runtime's words. Paths are absolute. */
export interface ToolUse {
  readonly command?: string;
  /** The files and folders that it reads, or runs in. */
  readonly reads: readonly string[];
  /** The folders whose files it reads, at any depth. */
  readonly searches: readonly string[];
  readonly writes: readonly string[];
  /** Other uses of a permission, as the runtime would put them to the rules. */
  readonly permissions: readonly { permission: string; pattern: string }[];
}

export interface WorkerRights {
  readonly access: Access;
  /** Those of its session. */
  readonly rules: readonly PermissionRule[];
  readonly territory: Territory;
  /** Toolchains and package caches, which it may read and not edit. */
  readonly toolchains: readonly string[];
}

/** A runtime does not put these to the shell's rules. */
const notCommands = /^(|cd|pushd|popd|export|declare|typeset|local|readonly|unset|\[)$/;
const LONGEST_LINK_CHAIN = 40;
const BY_RULE = "a permission rule forbids it";
const HIDDEN = "the relay's own files are hidden from workers";

/**
 * Why a worker may not make a tool call, in one sentence that names the offending part. Undefined leaves the call to the
 * runtime's own rules. No answer that a user gave to a permission request changes this.
 */
export function denialOf(use: ToolUse, rights: WorkerRights): string | undefined {
  for (const [part, reason] of judge(use, rights))
    if (reason) return `Denied: \`${oneLine(part, 200)}\`, because ${reason}.`;
  return undefined;
}

type Judgement = readonly [part: string, reason: string | undefined];

function* judge(use: ToolUse, rights: WorkerRights): Generator<Judgement> {
  const { rules, territory } = rights;
  if (use.command !== undefined) yield* judgeCommand(use.command, rights);
  for (const path of use.writes) yield [path, whyNotWritable(targetOf(path), rights)];
  for (const path of [...use.reads, ...use.searches]) yield [path, whyNotReadable(targetOf(path), rights)];
  for (const folder of use.searches)
    if (isInside(targetOf(folder), territory.relayHome)) yield [folder, `${HIDDEN}, and lie below it`];
  for (const { permission, pattern } of use.permissions)
    if (actionFor(permission, pattern, rules) === "deny") yield [`${permission} ${pattern}`, BY_RULE];
}

function* judgeCommand(line: string, rights: WorkerRights): Generator<Judgement> {
  const lines = linesIn(line);
  const access = gitAccessOf(rights);
  for (const command of lines.flatMap(({ commands }) => commands))
    yield [command.text, whyCommandIsDenied(command, access)];
  for (const { text, words } of lines[0]?.commands ?? [])
    if (!notCommands.test(words[0] ?? "") && actionFor("bash", text, rights.rules) === "deny")
      yield [text, BY_RULE];
  for (const path of lines.flatMap((each) => pathsNamedIn(each, rights.territory)))
    yield [path, whyNotReadable(path, rights)];
}

function gitAccessOf({ access, territory: { worktree } }: WorkerRights): GitAccess {
  // In a worktree that 0.1.0 made, `.git` is a file that leads to the user's repository.
  const hasOwn = worktree && lstatSync(join(worktree, ".git"), { throwIfNoEntry: false })?.isDirectory();
  return hasOwn && access === "write" ? "own" : "read-only";
}

/** The folder must begin a word or a value, or a project in `/app` could not name its own `src/app/page.tsx`. */
function pathsNamedIn({ words }: ShellLine, { checkout, relayHome }: Territory): string[] {
  return words.flatMap((written) => {
    const word = expandHome(written);
    return [checkout, relayHome].flatMap((folder) => {
      const at = word.indexOf(folder);
      const begins = at === 0 || (at > 0 && /[\s"'=(]/.test(word.charAt(at - 1)));
      return begins ? resolve(folder + word.slice(at + folder.length).replace(/["'].*/s, "")) : [];
    });
  });
}

function whyNotReadable(path: string, { territory, toolchains }: WorkerRights): string | undefined {
  const { checkout, worktree, runFolder } = territory;
  if (worktree && isInside(dirname(worktree), path) && !isInside(worktree, path))
    return "it is in another copy of the project, and your working directory has the same files";
  if (isHidden(territory, path)) return HIDDEN;
  if (!worktree || !isInside(checkout, path)) return undefined;
  return [worktree, runFolder, ...toolchains].some((folder) => isInside(folder, path))
    ? undefined
    : "it is in the user's own checkout, of which your working directory is a copy";
}

function whyNotWritable(path: string, { access, territory, toolchains }: WorkerRights): string | undefined {
  const { checkout, worktree, runFolder } = territory;
  if (access === "read") return "your role only reads";
  if (worktree) return isInside(worktree, path) ? undefined : "it is outside your working directory";
  if (isHidden(territory, path) || isInside(runFolder, path)) return HIDDEN;
  const isToolchain = !isInside(checkout, path) && toolchains.some((folder) => isInside(folder, path));
  return isToolchain ? "toolchains and package caches may only be read" : undefined;
}

/** Where a path really leads, also through a link to a file that does not exist yet. */
function targetOf(path: string, links = 0): string {
  const real = realPath(path);
  try {
    const link = readlinkSync(real);
    const next = isAbsolute(link) ? link : join(dirname(real), link);
    return links < LONGEST_LINK_CHAIN ? targetOf(next, links + 1) : real;
  } catch {
    return real;
  }
}
