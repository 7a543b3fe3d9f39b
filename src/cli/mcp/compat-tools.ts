import { name } from "../../contract/operations/arguments.ts";
import { type OperationName, operations } from "../../contract/operations/index.ts";
import type { Operation } from "../../contract/operations/operation.ts";
import type { McpTool } from "./tool.ts";

const reading = [
  "room_status",
  "room_members",
  "thread_list",
  "message_list",
  "transcript_export",
  "team_status",
] as const;

const writing = [
  "room_create",
  "room_join",
  "room_send",
  "room_leave",
  "room_set_role",
  "thread_create",
  "message_send",
  "message_mark_read",
] as const;

const session = name.describe("The OpenCode session on whose behalf this is called.");

const sessionArguments: Partial<Record<OperationName, string>> = {
  room_set_role: "actorSessionID",
  thread_create: "createdBySessionID",
  message_send: "senderSessionID",
};

/** The plugin's tools for clients that have no tool context. The named session's rights apply, and a reader need not name one. */
export const compatTools: McpTool[] = [
  ...writing.map((operation) => compatTool(operation, false)),
  ...reading.map((operation) => compatTool(operation, true)),
];

function compatTool(operation: OperationName, readOnly: boolean): McpTool {
  const { summary, input }: Operation = operations[operation];
  const argument = sessionArguments[operation] ?? "sessionID";
  return {
    name: `compat_${operation}`,
    description: `${summary} Inside OpenCode, use relay_${operation} instead.`,
    input: input.extend({ [argument]: readOnly ? session.optional() : session }),
    readOnly,
    run: ({ [argument]: sessionID, ...rest }, { call }) =>
      call(
        operation,
        rest,
        sessionID === undefined ? { as: "person" } : { as: "model", sessionID: String(sessionID) },
      ),
  };
}
