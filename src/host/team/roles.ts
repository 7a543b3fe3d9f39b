import { distance } from "fastest-levenshtein";
import { readPromptFile, type WorkflowFile } from "../../client/workflow-files.ts";
import { messageOf, RelayError } from "../../contract/errors.ts";
import { agentOf, roles as builtInRoles } from "../../contract/roles.ts";
import type { RoleSettings } from "../../contract/runs.ts";
import type { Settings } from "../../contract/settings/schema.ts";
import { listed, oneLine } from "../../contract/text.ts";
import { type ReadWorkflow, workflowError } from "../../contract/workflows.ts";
import type { HostContext } from "../context.ts";
import type { Agent } from "../runtime.ts";

type Role = ReadWorkflow["roles"][number];

export interface RoleSources {
  readonly file: WorkflowFile;
  readonly settings: Settings;
  readonly manager: { model: string; variant?: string };
  /** The models that can be used. */
  readonly offered: string[];
}

/** A role as a run freezes it. Its model is the first of: the settings', the workflow's, its agent's, the manager's. */
export async function resolveRole(
  context: HostContext,
  role: Role,
  sources: RoleSources,
): Promise<RoleSettings> {
  const { file, settings, manager, offered } = sources;
  const own = settings.roles[role.name];
  const agent = await agentOfRole(context, role, file);
  const inSettings = `the setting roles.${role.name}`;
  const inFile = `the role ${role.name} in ${file.path}`;

  const choices = [
    { model: own?.model, variant: own?.variant, source: `${inSettings}.model` },
    { model: role.model, variant: role.variant, source: inFile },
    { model: agent?.model, variant: agent?.variant, source: `the setting agent.${agent?.name}.model` },
    { ...manager, source: undefined },
  ];
  const chosen = choices.findIndex(({ model }) => model);
  const { model = manager.model, source } = choices[chosen] ?? {};
  // A variant belongs to the model that it was named with. One that was named alone holds for any.
  const { variant } = choices.slice(0, chosen + 1).find((choice) => choice.variant) ?? {};
  requireModel(model, offered, source);
  const fallback = own?.fallback.length ? own.fallback : (role.fallback ?? []);
  for (const each of fallback)
    requireModel(each, offered, own?.fallback.length ? `${inSettings}.fallback` : inFile);
  const escalate = own?.escalate.length ? own.escalate : role.escalate;
  for (const each of escalate ?? [])
    requireModel(each, offered, own?.escalate.length ? `${inSettings}.escalate` : inFile);

  const instructions = [promptOf(role, file, context.project), own?.instructions]
    .filter(Boolean)
    .join("\n\n");
  return {
    models: [model, ...fallback],
    variant,
    escalate,
    instructions: instructions || undefined,
    agent: namedAgent(role),
  };
}

export function requireModel(model: string, offered: string[], source?: string): void {
  if (offered.includes(model)) return;
  const nearest = offered.toSorted((a, b) => distance(model, a) - distance(model, b)).slice(0, 3);
  throw new RelayError(
    "UNKNOWN_MODEL",
    `OpenCode has no model ${model}${source ? ` (${source})` : ""}. The nearest are ${listed(nearest) || "none"}; \`opencode models\` lists them all.`,
  );
}

function promptOf({ prompt, line }: Role, file: WorkflowFile, project: string): string | undefined {
  if (typeof prompt !== "object") return prompt;
  return "file" in prompt ? readPromptFile(file, prompt.file, line, project) : undefined;
}

function namedAgent({ prompt }: Role): string | undefined {
  return typeof prompt === "object" && "agent" in prompt ? prompt.agent : undefined;
}

async function agentOfRole(
  { runtime }: HostContext,
  role: Role,
  file: WorkflowFile,
): Promise<Agent | undefined> {
  const named = namedAgent(role);
  if (named)
    return runtime.agent(named).catch((error: unknown) => {
      const cause = `The role ${role.name} cannot run on the agent "${oneLine(named, 80)}". ${messageOf(error)}`;
      throw workflowError(file.path, [{ line: role.line, cause }]);
    });
  const builtIn = builtInRoles.find((name) => name === role.name);
  // An agent that the user disabled is reported when its first prompt does not start.
  return builtIn && runtime.agent(agentOf(builtIn)).catch(() => undefined);
}
