import { join } from "node:path";
import type { EffectInput } from "../../contract/effects.ts";
import type { PermissionRule } from "../../contract/permissions.ts";
import type { HostContext } from "../context.ts";
import { withinDenies } from "./narrowing.ts";

/** Git commands that move HEAD, refs, the index or the stash, or that discard files. The host does all of that. */
const gitVerbs =
  "add am bisect branch checkout checkout-index cherry-pick clean commit fetch filter-branch gc merge mv prune pull push read-tree rebase reflog replace reset restore revert rm stash switch symbolic-ref tag update-index update-ref worktree".split(
    " ",
  );

const deniedCommands = [
  // OpenCode matches each part of a compound command. The leading star covers a path, `env`, `xargs` and `sh -c`.
  ...gitVerbs.flatMap((verb) => [`*git ${verb} *`, `*git -* ${verb} *`]),
  "*git apply *--index*",
  "*git apply *--cached*",
  "*team-relay *",
  "*team-relay.js *",
];

/**
 * The manager's rules, then those that the user set on the role's agent, then the role's denies. The last rule that
 * matches wins, so the order matters.
 */
export function workerRules(
  { rules: managers, role, runId, keepOutOf }: EffectInput<"session.create">,
  ownRules: readonly PermissionRule[],
  { runtime: { workerLimits }, toolPrefix, home }: HostContext,
): PermissionRule[] {
  const rules = [...managers, ...ownRules.flatMap((rule) => withinDenies(rule, managers))];
  const deny = (permission: string, pattern = "*"): PermissionRule => ({
    permission,
    pattern,
    action: "deny",
  });
  const allow = (permission: string, pattern = "*"): PermissionRule => ({
    permission,
    pattern,
    action: "allow",
  });
  // With the shell denied outright, a later rule for it would only bring its description back into each request.
  const lastBashRule = rules.findLast(({ permission }) => permission === "bash" || permission === "*");
  const hasShell = !(lastBashRule?.pattern === "*" && lastBashRule.action === "deny");
  const outside = keepOutOf ? commandsNaming(keepOutOf) : [];
  return [
    ...rules,
    ...[...workerLimits.tools, `${toolPrefix}*`].map((tool) => deny(tool)),
    deny("skill", "relay-room"),
    ...(hasShell ? [...deniedCommands, ...outside].map((pattern) => deny("bash", pattern)) : []),
    ...(keepOutOf
      ? [
          deny("external_directory", join(keepOutOf, "*")),
          ...workerLimits.outsideFiles.map((pattern) => deny("edit", pattern)),
        ]
      : []),
    ...(role === "implementer"
      ? []
      : [deny("edit"), allow("external_directory", join(home.runs, runId, "*"))]),
    allow(`${toolPrefix}room_send`),
  ];
}

/**
 * OpenCode looks for outside paths only in the arguments of a few commands, and not in a redirection.
 * The folder must begin a word, or a project in `/app` could not name its own `src/app/page.tsx`.
 */
function commandsNaming(folder: string): string[] {
  const starts = ["", "* ", '*"', "*'", "*=", "*>"];
  return starts.flatMap((start) => [`${start}${join(folder, "*")}`, `${start}${folder} *`]);
}
