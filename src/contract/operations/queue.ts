import { z } from "zod";
import { QueueList } from "../queue.ts";
import { RunChoices } from "../runs.ts";
import { count, list, name, text } from "./arguments.ts";
import type { Operation } from "./operation.ts";
import { Started } from "./teams.ts";

export const queueOperations = {
  queue_add: {
    summary:
      "Queue tasks through the OpenCode that was started with this ticket, for the project's next OpenCode.",
    callers: ["person"],
    input: z.strictObject({
      ticket: name,
      tasks: z.array(text).min(1),
      model: name.optional(),
      ...RunChoices.shape,
    }),
    output: z.object({ added: z.array(Started) }),
  },
  queue_adopt: {
    summary:
      "Hand the queue to the OpenCode with this ticket, and list it with what has ended since its last summary.",
    callers: ["person"],
    input: z.strictObject({ ticket: name }),
    output: QueueList,
  },
  queue_list: {
    summary: "List the open runs of one project's queue, or of all. `include` names ended runs to add.",
    callers: ["person"],
    input: z.strictObject({ project: name.optional(), include: list.optional() }),
    output: QueueList,
  },
  queue_move: {
    summary: "Move a waiting run to another position of its queue. 1 is next.",
    callers: ["person"],
    input: z.strictObject({ runId: name, position: count.pipe(z.int().min(1)) }),
    output: QueueList,
  },
  queue_remove: {
    summary: "Cancel a queued run that has not had its turn.",
    callers: ["person"],
    input: z.strictObject({ runId: name }),
    output: QueueList,
  },
} as const satisfies Record<string, Operation>;
