import type { z } from "zod";
import type { HubClient } from "../../client/hub/client.ts";
import type { Home } from "../../contract/home.ts";

/** A model that has no OpenCode session. */
export const agent = { as: "agent" } as const;

export interface HubAccess extends Pick<HubClient, "call" | "follow"> {
  home: Home;
  /** Where the client started the server. */
  cwd: string;
  withBackgroundHost<Result>(project: string, use: (ticket: string) => Promise<Result>): Promise<Result>;
}

export interface ToolCall {
  /** Aborts when the client cancels the call. */
  signal: AbortSignal;
  /** Reaches the client if it has asked for progress. */
  progress(message: string): void;
}

export interface McpTool<Input extends z.ZodObject = z.ZodObject> {
  name: string;
  description: string;
  input: Input;
  readOnly: boolean;
  /** Gets the arguments once `input` has parsed them. A refusal rejects with a `RelayError`. */
  run(input: z.output<Input>, hub: HubAccess, call: ToolCall): Promise<unknown>;
}

/** Infers the types of a tool's arguments from its schema. */
export function defineTool<Input extends z.ZodObject>(tool: McpTool<Input>): McpTool {
  return tool as unknown as McpTool;
}
