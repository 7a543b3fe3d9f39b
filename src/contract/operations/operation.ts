import { z } from "zod";

/** On whose behalf an operation is called. The plugin takes `sessionID` from OpenCode, never from an argument. */
export const Caller = z.object({
  /**
   * `model` is a tool call in a session, and `agent` one over MCP, which has no session. `"person"` is the user: a slash
   * command, the command line, the dashboard or an answered prompt.
   */
  as: z.enum(["model", "agent", "person", "host"]),
  sessionID: z.string().optional(),
  hostId: z.string().optional(),
  /** Narrows which run is meant when none is named. */
  project: z.string().optional(),
  /** A call that comes again under the same id changes nothing more, and gets the same answer. */
  callId: z.string().optional(),
});
export type Caller = z.infer<typeof Caller>;

export interface Operation {
  /** For an operation that is also a tool, models read this with every request: keep it short. */
  readonly summary: string;
  readonly callers: readonly Caller["as"][];
  readonly input: z.ZodObject;
  readonly output: z.ZodType;
}
