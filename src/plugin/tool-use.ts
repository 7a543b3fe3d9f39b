import { existsSync } from "node:fs";
import { dirname, join, parse, resolve } from "node:path";
import { expandHome } from "../contract/home.ts";
import { isInside } from "../host/environment/paths.ts";
import type { ToolUse } from "../host/permissions/denials.ts";
import { parseShellLine } from "../host/permissions/shell-line.ts";
import { argumentOf } from "./worker-tools.ts";

/** Where a session works, and how its version of OpenCode puts paths to the rules. */
export interface PathRules {
  readonly directory: string;
  /** The root of its repository. Outside git, that is the root of the file system. */
  readonly root: string;
  /** What the patterns of `read` and `edit` rules are matched against. */
  nameOf(path: string, isOutside: boolean): string;
  /** The programs in whose arguments it looks for outside paths. */
  readonly fileCommands: readonly string[];
}

/** For each tool whose permission has its name, the argument that the rules' patterns are matched against. */
const patternArguments = new Map([
  ["glob", ["pattern"]],
  ["grep", ["pattern"]],
  // OpenCode 1 and 2.
  ["skill", ["name", "id"]],
  ["webfetch", ["url"]],
  ["websearch", ["query"]],
]);

type Access = Omit<ToolUse, "permissions">;

/** What a call of one of OpenCode's tools would do. */
export function toolUseOf(tool: string, input: unknown, rules: PathRules): ToolUse {
  const access = accessOf(tool, input, rules.directory);
  return { ...access, permissions: permissionsOf(tool, input, access, rules) };
}

function accessOf(tool: string, input: unknown, directory: string): Access {
  const use = { reads: [], searches: [], writes: [] };
  const absolute = (path: string): string => resolve(directory, expandHome(path.trim()));
  const paths = ["filePath", "path", "workdir"]
    .flatMap((name) => argumentOf(input, name) ?? [])
    .map(absolute);
  switch (tool) {
    case "bash":
    case "shell":
      return { ...use, command: argumentOf(input, "command") ?? "", reads: paths };
    case "read":
    case "glob":
    case "lsp":
      return { ...use, reads: paths };
    case "grep":
      return { ...use, searches: paths };
    case "edit":
    case "write":
      return { ...use, writes: paths };
    case "apply_patch":
    case "patch": {
      const headers =
        argumentOf(input, "patchText")?.matchAll(/^\s*\*\*\* (?:\w+ File|Move to):(.*)$/gm) ?? [];
      return { ...use, writes: [...headers].map(([, path = ""]) => absolute(path)) };
    }
    default:
      return use;
  }
}

/**
 * What OpenCode would put to the rules for a tool call, so that the host can decide first. OpenCode 1 lets a remembered
 * "always" beat a deny and words a denial as a list of all rules, and OpenCode 2 does not say what it denied.
 */
function permissionsOf(tool: string, input: unknown, use: Access, rules: PathRules): ToolUse["permissions"] {
  const { reads, searches, writes } = use;
  const { directory, root } = rules;
  const each = (permission: string, patterns: readonly string[]): ToolUse["permissions"] =>
    patterns.map((pattern) => ({ permission, pattern }));
  const isOutside = (path: string): boolean =>
    !isInside(directory, path) && (root === parse(root).root || !isInside(root, path));
  const nameOf = (path: string): string => rules.nameOf(path, isOutside(path));
  const paths = [...reads, ...searches, ...writes, ...pathArguments(use, rules)];
  const patterns = (patternArguments.get(tool) ?? []).flatMap((name) => argumentOf(input, name) ?? []);

  return [
    ...each("external_directory", paths.filter(isOutside).map(folderPattern)),
    ...each("edit", writes.map(nameOf)),
    ...each("read", tool === "read" ? reads.map(nameOf) : []),
    ...each(tool, patterns),
  ];
}

function pathArguments({ command = "", reads: [workdir] }: Access, rules: PathRules): string[] {
  return parseShellLine(command)
    .commands.flatMap(({ words: [program = "", ...args] }) =>
      rules.fileCommands.includes(program) ? args : [],
    )
    .filter((arg) => !arg.startsWith("-") && !/[$`]/.test(arg))
    .map((arg) => resolve(workdir ?? rules.directory, expandHome(arg)));
}

function folderPattern(path: string): string {
  const isFolder = existsSync(`${path}/.`);
  return join(isFolder ? path : dirname(path), "*");
}
