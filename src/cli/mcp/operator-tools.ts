import { z } from "zod";
import { readAddress } from "../../client/hub/address.ts";
import { name } from "../../contract/operations/arguments.ts";
import { type OperationName, operations } from "../../contract/operations/index.ts";
import { lookUp } from "../../contract/operations/look-up.ts";
import type { HubAccess, McpTool } from "./tool.ts";

const user = { as: "person" } as const;

export const operatorTools: McpTool[] = [
  {
    name: "relay-status",
    description:
      "Show a session's delivery, a run, a room or an A2A task. Without an id, show what is going on.",
    input: z.strictObject({ id: name.optional(), sessionID: name.optional(), taskId: name.optional() }),
    readOnly: true,
    async run({ id, sessionID, taskId }, hub) {
      const named = id ?? sessionID ?? taskId;
      return named === undefined ? overview(hub) : (await lookUp(hub.call, String(named), user)).status;
    },
  },
  {
    name: "relay-diagnostics",
    description: "Show the hub's process and files, and check every journal against its snapshot.",
    input: z.strictObject({}),
    readOnly: true,
    async run(_, { call, home }) {
      const journals = await call("journal_verify", {}, user);
      const { url, pid, version } = readAddress(home) ?? {};
      return { hub: { url, pid, version }, database: home.database, logs: home.logs, journals };
    },
  },
  operationTool("relay-team-status", "team_status", true),
  operationTool("relay-pause", "session_pause", false),
  operationTool("relay-resume", "session_resume", false),
  operationTool("relay-replay", "task_replay", false),
];

function operationTool(tool: string, operation: OperationName, readOnly: boolean): McpTool {
  const { summary: description, input } = operations[operation];
  return {
    name: tool,
    description,
    input,
    readOnly,
    run: (given, { call }) => call(operation, given, user),
  };
}

async function overview({ call }: HubAccess): Promise<object> {
  const { runs } = await call("run_list", { open: true }, user);
  const { rooms } = await call("room_list", {}, user);
  const { tasks } = await call("task_list", { open: true }, user);
  const { sessions } = await call("session_list_paused", {}, user);
  return {
    runs: runs.map(({ runId, status, summary, nextStep }) => ({ runId, status, summary, nextStep })),
    rooms: rooms.filter(({ state }) => state !== "closed"),
    tasks,
    pausedSessions: sessions,
  };
}
