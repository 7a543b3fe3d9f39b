import { z } from "zod";
import { TaskSummary } from "../tasks.ts";
import { count, flag, name } from "./arguments.ts";
import type { Operation } from "./operation.ts";

const tokenName = name.refine((value) => /^[a-z0-9][a-z0-9._-]{0,63}$/.test(value), {
  error: "must be up to 64 lower-case letters, digits, dots, dashes or underscores",
});

const NamedToken = z.object({ name: z.string(), createdAt: z.string() });

export const taskOperations = {
  task_list: {
    summary: "List A2A tasks, the latest change first.",
    callers: ["person"],
    input: z.strictObject({ open: flag.optional(), limit: count.default(50), offset: count.default(0) }),
    output: z.object({ tasks: z.array(TaskSummary), total: z.number() }),
  },
  task_status: {
    summary: "Show an A2A task's state.",
    callers: ["person"],
    input: z.strictObject({ taskId: name }),
    output: TaskSummary,
  },
  task_replay: {
    summary: "Run a failed, rejected or canceled A2A task again, as a new task that is linked to the old.",
    callers: ["person"],
    input: z.strictObject({ taskId: name }),
    output: TaskSummary,
  },
  token_issue: {
    summary: "Issue a token that reaches only A2A and only its own tasks. It is shown this once.",
    callers: ["person"],
    input: z.strictObject({ name: tokenName }),
    output: NamedToken.extend({ token: z.string() }),
  },
  token_list: {
    summary: "List the named tokens.",
    callers: ["person"],
    input: z.strictObject({}),
    output: z.object({ tokens: z.array(NamedToken) }),
  },
  token_revoke: {
    summary: "Revoke a named token, and end its streams and push notifications.",
    callers: ["person"],
    input: z.strictObject({ name }),
    output: z.object({ name: z.string() }),
  },
} as const satisfies Record<string, Operation>;
