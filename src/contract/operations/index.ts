import type { z } from "zod";
import { clusterOperations } from "./cluster.ts";
import { journalOperations } from "./journal.ts";
import type { Caller } from "./operation.ts";
import { pullRequestOperations } from "./pull-requests.ts";
import { queueOperations } from "./queue.ts";
import { roomOperations } from "./rooms.ts";
import { sessionOperations } from "./sessions.ts";
import { taskOperations } from "./tasks.ts";
import { teamOperations } from "./teams.ts";

/** Every operation, defined once. Tools, commands, MCP and the dashboard are views of this table. */
export const operations = {
  ...teamOperations,
  ...queueOperations,
  ...roomOperations,
  ...taskOperations,
  ...sessionOperations,
  ...journalOperations,
  ...clusterOperations,
  ...pullRequestOperations,
} as const;

export type OperationName = keyof typeof operations;
/** The arguments as the handler sees them. */
export type Input<Name extends OperationName> = z.output<(typeof operations)[Name]["input"]>;
/** The arguments as a caller gives them. */
export type Arguments<Name extends OperationName> = z.input<(typeof operations)[Name]["input"]>;
export type Output<Name extends OperationName> = z.output<(typeof operations)[Name]["output"]>;

/** Calls an operation, over HTTP or in process. A refusal rejects with a `RelayError`. */
export type Call = <Name extends OperationName>(
  name: Name,
  input: Arguments<Name>,
  caller: Caller,
) => Promise<Output<Name>>;

export function isOperation(name: string): name is OperationName {
  return Object.hasOwn(operations, name);
}
