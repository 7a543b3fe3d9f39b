import type { Hooks, ToolContext, ToolDefinition } from "@opencode-ai/plugin";
import type { HostContext } from "../../host/context.ts";
import { activity } from "../process-state.ts";
import type { Toolset } from "../tools/toolset.ts";
import { USER_PERMISSION } from "./configuration.ts";
import { mayAnswerPromptsItself, readCommandLine } from "./invocation.ts";
import { describeForWorkers } from "./worker-requests.ts";

export function toolHooks(
  { tools }: Toolset,
  ready: () => Promise<HostContext>,
  hasOnlyWorkers: boolean,
): Pick<Hooks, "tool" | "tool.definition"> {
  const definitions = tools.map(({ id, name, description, parameters }): [string, ToolDefinition] => [
    id,
    {
      description,
      // OpenCode takes JSON Schema here as well as zod, but then counts every argument as required.
      args: parameters.properties as ToolDefinition["args"],
      async execute(given, context) {
        const { executeTool } = await import("../tools/execute.ts");
        const { sessionID, messageID, agent } = context;
        // OpenCode passes the model's own id for the call, though its types do not say so.
        const { callID = crypto.randomUUID() } = context as { callID?: string };
        return executeTool(await ready(), {
          name,
          given,
          sessionID,
          agent,
          callId: `${messageID}/${callID}`,
          confirm: (question, subject) => confirm(context, question, subject),
        });
      },
    },
  ]);
  return {
    tool: Object.fromEntries(definitions),
    async "tool.definition"({ toolID }, definition) {
      const tool = tools.find(({ id }) => id === toolID);
      if (tool) Object.assign(definition, { jsonSchema: tool.parameters });
      // This hook is told no session.
      else if (hasOnlyWorkers) definition.description = describeForWorkers(toolID, definition.description);
    },
  };
}

/** Asks with a permission prompt, whose answer is never remembered. A user's no rejects, and ends the turn. */
async function confirm(context: ToolContext, question: string, subject: string): Promise<boolean> {
  if (mayAnswerPromptsItself(await readCommandLine())) return false;
  const permission = USER_PERMISSION.replace("*", () => question);
  let wasShown = false;
  const stopListening = activity.listen(context.sessionID, (event) => {
    wasShown ||= event.type === "asked" && event.on === "permission" && event.what.startsWith(permission);
  });
  try {
    await context.ask({ permission, patterns: [subject], always: [], metadata: {} });
  } finally {
    stopListening();
  }
  // A rule that allows everything lets `ask` pass in silence, and that is no user's yes.
  return wasShown;
}
