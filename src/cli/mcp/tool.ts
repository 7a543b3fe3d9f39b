import type { z } from "zod";
import type { Home } from "../../contract/home.ts";
import type { Call } from "../../contract/operations/index.ts";

export interface HubAccess {
  call: Call;
  home: Home;
}

export interface McpTool {
  name: string;
  description: string;
  input: z.ZodObject;
  readOnly: boolean;
  /** Gets the arguments once `input` has parsed them. A refusal rejects with a `RelayError`. */
  run(input: Record<string, unknown>, hub: HubAccess): Promise<unknown>;
}
