import { z } from "zod";

/** How many of a worker's tool calls are kept. */
export const KEPT_TOOL_CALLS = 8;

/** A tool call of a worker, as it is shown while the run goes on. It is never stored. */
export const ToolCallSummary = z.object({
  id: z.string(),
  tool: z.string(),
  /** Its command, path or pattern, masked and on one line. Never what it writes or returns. */
  subject: z.string(),
  state: z.enum(["running", "done", "failed"]),
  startedAt: z.number(),
});
export type ToolCallSummary = z.infer<typeof ToolCallSummary>;
