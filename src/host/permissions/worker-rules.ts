import { join } from "node:path";
import type { EffectInput } from "../../contract/effects.ts";
import type { PermissionRule } from "../../contract/permissions.ts";
import { isTeamAgent } from "../../contract/roles.ts";
import type { HostContext } from "../context.ts";
import { isInside } from "../environment/paths.ts";
import { runPaths } from "../workspace/record.ts";
import { actionFor } from "./matching.ts";
import { withinDenies } from "./narrowing.ts";

const OUTSIDE = "external_directory";

const deny = (permission: string, pattern = "*"): PermissionRule => ({ permission, pattern, action: "deny" });
const allow = (permission: string, pattern = "*"): PermissionRule => ({
  permission,
  pattern,
  action: "allow",
});
const allowFolder = (folder: string): PermissionRule => allow(OUTSIDE, join(folder, "*"));

/** What the runtime and the machine have, on which a worker's rules depend. */
export interface RuleSources {
  /** Those that the user set on the role's agent. */
  readonly ownRules: readonly PermissionRule[];
  readonly mcpServers: readonly string[];
  readonly toolchains: readonly string[];
}

/**
 * The manager's rules, then those that the user set on the role's agent, then the role's denies. The last rule that
 * matches wins, so the order matters. What a worker may not run is in `denials.ts`, since wildcards cannot say it.
 */
export function workerRules(
  { rules: managers, agent, access, runId, keepOutOf }: EffectInput<"session.create">,
  { ownRules, mcpServers, toolchains }: RuleSources,
  { runtime: { workerLimits }, toolPrefix, home }: HostContext,
): PermissionRule[] {
  const onlyReads = access === "read";
  // The runtime and MCP's hints do not say which tools write, so a reading role gets only those that the user names.
  const mcpTools = mcpServers.map((server) => `${server.replace(/[^\w-]/g, "_")}_`);
  const namesMcpTool = ({ permission }: PermissionRule): boolean =>
    mcpTools.some((prefix) => permission.startsWith(prefix));
  // Only what the user set on one of the team's own agents is meant to let a worker go on unattended.
  const keepAsking = !isTeamAgent(agent);
  const withinManagers = (own: readonly PermissionRule[]): PermissionRule[] =>
    own.flatMap((rule) => withinDenies(rule, managers, { keepAsking }));

  const rules = [
    ...(workerLimits.asksOutside ? withToolchains(managers, toolchains) : managers),
    ...withinManagers(ownRules),
  ];
  // Dependencies may lie in the checkout, as in its `.venv`.
  const readableIn = (checkout: string): string[] =>
    toolchains.filter(
      (folder) => isInside(checkout, folder) && actionFor(OUTSIDE, join(folder, "*"), rules) === "allow",
    );

  return [
    ...rules,
    ...(onlyReads
      ? [...mcpTools.map((prefix) => deny(`${prefix}*`)), ...withinManagers(ownRules.filter(namesMcpTool))]
      : []),
    ...[...workerLimits.tools, `${toolPrefix}*`, ...relayMcpTools].map((tool) => deny(tool)),
    deny("skill", "relay-room"),
    ...(keepOutOf
      ? [
          deny(OUTSIDE, join(keepOutOf, "*")),
          ...readableIn(keepOutOf).map(allowFolder),
          ...workerLimits.outsideFiles.map((pattern) => deny("edit", pattern)),
        ]
      : []),
    ...(onlyReads
      ? [deny("edit"), allowFolder(join(home.runs, runId))]
      : [allowFolder(runPaths(home, runId).logs)]),
    allow(`${toolPrefix}room_send`),
  ];
}

/** The tools of `team-relay mcp`, whatever the user calls that server. They act with the user's authority. */
const relayMcpTools = [
  "*_relay-*",
  ...["room", "thread", "message", "transcript", "team"].map((topic) => `*_compat_${topic}_*`),
];

/** The first rule that asks about every outside folder is the runtime's own. The user's come later, and so win. */
function withToolchains(
  rules: readonly PermissionRule[],
  toolchains: readonly string[],
): readonly PermissionRule[] {
  const at = rules.findIndex(
    ({ permission, pattern, action }) => permission === OUTSIDE && pattern === "*" && action === "ask",
  );
  return at < 0 ? rules : rules.toSpliced(at + 1, 0, ...toolchains.map(allowFolder));
}
