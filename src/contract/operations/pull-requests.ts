import { z } from "zod";
import type { Operation } from "./operation.ts";

export const pullRequestOperations = {
  pull_request_polls: {
    summary: "Say whether the hub needs the background host with this ticket to poll a pull request.",
    callers: ["person"],
    input: z.strictObject({ ticket: z.string() }),
    output: z.object({ isNeeded: z.boolean() }),
  },
} as const satisfies Record<string, Operation>;
