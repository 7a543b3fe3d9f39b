import { z } from "zod";

export const TaskContent = z.object({ kind: z.literal("task") });
export type TaskContent = z.infer<typeof TaskContent>;
