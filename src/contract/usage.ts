import { z } from "zod";

/** What model requests cost: US dollars as OpenCode prices them, tokens of every kind, and their number with retries. */
export const Usage = z.object({ cost: z.number(), tokens: z.number(), requests: z.number().optional() });
export type Usage = z.infer<typeof Usage>;
