import type { Run } from "./run.ts";

/** The task with its amendments, as one text. */
export function amendedTask({ task, amendments = [] }: Pick<Run, "task" | "amendments">): string {
  return [task, ...amendments.map(({ text }) => `Amended: ${text}`)].join("\n\n");
}
