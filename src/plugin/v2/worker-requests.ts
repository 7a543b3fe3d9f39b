import type { SessionContext } from "@opencode/plugin/promise/session";
import type { PermissionRule } from "../../contract/permissions.ts";
import { isRecord } from "../../contract/records.ts";
import { matches } from "../../host/permissions/wildcards.ts";
import { withoutPassages } from "../worker-tools.ts";
import type { Context } from "./api.ts";
import { isDeniedToWorkers } from "./workers.ts";

// Each of a worker's model requests pays for all that OpenCode offers it. These leave out what it cannot use.

const resourceTools = ["opencode_list_mcp_resources", "opencode_read_mcp_resource"];

const useless = {
  system: [
    /^When you create a worktree outside .*session_move.*$/,
    // No slash command is typed in a worker's session.
    /^The user may also invoke a skill directly\..*\n/m,
  ],
  shell: [/ Commands accept an optional timeout, background commands .* when they complete\./],
  question: [/ This allows you to:\n(\d\. .*\n)*/],
};

export async function denyUseless(
  context: Context,
  rules: readonly PermissionRule[],
): Promise<PermissionRule[]> {
  const [tools, { data: servers }, { data: skills }] = await Promise.all([
    context.tool.list(),
    context.mcp.list(),
    context.skill.list(),
  ]);
  const isOffered = (name: string): boolean => {
    const last = rules.findLast(({ permission }) => matches(name, permission));
    return last?.pattern !== "*" || last.action !== "deny";
  };
  const inCodeMode = tools.filter(
    ({ id, options }) =>
      options?.codemode !== false && !isDeniedToWorkers(id) && isOffered(options?.permission ?? id),
  );
  // Code Mode holds the tools of MCP servers and of other plugins. Without it, one that comes later is offered directly.
  const needsCodeMode = servers.length > 0 || inCodeMode.some(({ id }) => !resourceTools.includes(id));
  // It interviews the user about a bug of OpenCode, and files an issue there.
  const reports = skills.filter(({ path }) => path === "/builtin/report.md");
  return [
    ...(needsCodeMode ? [] : ["execute", ...resourceTools]).map((permission) => ({
      permission,
      pattern: "*",
    })),
    ...reports.map(({ id }) => ({ permission: "skill", pattern: id })),
  ]
    .filter(
      (use) =>
        !rules.some(({ permission, pattern }) => permission === use.permission && pattern === use.pattern),
    )
    .map((use) => ({ ...use, action: "deny" }));
}

/** Takes out of a worker's request what no rule can. */
export function trimWorkerRequest(request: SessionContext): void {
  const { tools } = request;
  request.system = request.system
    .map((part) => ({ ...part, text: withoutPassages(part.text, useless.system) }))
    .filter(({ text }) => text !== "");
  for (const id of Object.keys(tools)) if (isDeniedToWorkers(id)) delete tools[id];
  const { shell, question } = tools;
  if (question)
    tools.question = { ...question, description: withoutPassages(question.description, useless.question) };
  if (shell && isRecord(shell.input.properties)) {
    const { background: _, ...properties } = shell.input.properties;
    tools.shell = {
      description: withoutPassages(shell.description, useless.shell),
      input: { ...shell.input, properties },
    };
  }
}
