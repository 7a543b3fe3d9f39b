import type { SessionContext } from "@opencode/plugin/promise/session";
import type { ToolContext } from "@opencode/plugin/promise/tool";
import { isRecord } from "../../contract/records.ts";
import type { Toolset } from "../tools/toolset.ts";
import type { Context } from "./api.ts";
import type { OpenDirectory } from "./directory.ts";

export async function addTools(
  context: Context,
  { tools }: Toolset,
  opened: Promise<OpenDirectory>,
): Promise<void> {
  await context.tool.transform((editor) => {
    for (const { id, name, description } of tools) {
      editor.add({
        name: id,
        description,
        // The relay reads arguments more leniently than OpenCode would, and its errors say what is valid.
        input: { type: "object" },
        options: { codemode: false },
        async execute(given, call) {
          const [{ instance }, { executeTool }] = await Promise.all([opened, import("../tools/execute.ts")]);
          const content = await executeTool(await instance.ready(), {
            name,
            given: isRecord(given) ? given : {},
            sessionID: call.sessionID,
            agent: call.agent,
            callId: `${call.messageID}/${call.id}`,
            confirm: (question) => confirm(context, call, question),
          });
          return { content };
        },
      });
    }
  });
}

/**
 * Returns the function that gives the relay's tools in a model request their arguments, and takes out those that the
 * session does not see yet.
 */
export function toolOffers(
  context: Context,
  { tools, hidden }: Toolset,
): (request: SessionContext) => Promise<void> {
  /** Tools are never hidden again, so these sessions need not be read again. */
  const seeingAll = new Set<string>();

  return async ({ sessionID, agent: agentID, tools: offered }) => {
    for (const { id, parameters } of tools)
      if (offered[id]) offered[id] = { ...offered[id], input: parameters };
    if (seeingAll.has(sessionID) || !hidden.some((id) => id in offered)) return;
    const { metadata, permissions = [] } = await context.session.get({ sessionID });
    if (metadata?.teamRelayTools) return void seeingAll.add(sessionID);
    const rules = [...(await context.agent.get({ agentID })).data.permissions, ...permissions];
    // A tool for which the user has a rule of their own is theirs to show or hide.
    for (const id of hidden) if (!rules.some(({ action }) => action === id)) delete offered[id];
  };
}

/** Asks with OpenCode's question tool. A permission prompt would not do: a client may accept those by itself. */
async function confirm(context: Context, call: ToolContext, question: string): Promise<boolean> {
  const tool = (await context.tool.list()).find(({ id }) => id === "question");
  const options = [
    { label: "No", description: "Leave the run as it is." },
    { label: "Yes", description: "Allow it this once." },
  ];
  // It rejects if the user dismisses the question, or if their rules deny the tool.
  const result = await tool
    ?.execute({ questions: [{ header: "Team Relay", question, options }] }, call)
    .catch(() => undefined);
  return result?.metadata?.answers?.[0]?.[0] === "Yes";
}
