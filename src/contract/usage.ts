import { z } from "zod";

/** What model requests cost: US dollars as OpenCode prices them, and tokens of every kind. */
export const Usage = z.object({ cost: z.number(), tokens: z.number() });
export type Usage = z.infer<typeof Usage>;

export function totalUsage(usages: readonly Usage[]): Usage {
  const cost = usages.reduce((sum, usage) => sum + usage.cost, 0);
  const tokens = usages.reduce((sum, usage) => sum + usage.tokens, 0);
  return { cost: Number(cost.toFixed(6)), tokens };
}
