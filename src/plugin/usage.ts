import type { Usage } from "../contract/usage.ts";

interface Priced {
  cost?: number;
  tokens?: { input: number; output: number; reasoning: number; cache: { read: number; write: number } };
}

/** Of anything that OpenCode prices: a reply, a compaction or a whole session. */
export function usageOf({ cost = 0, tokens }: Priced): Usage {
  if (!tokens) return { cost, tokens: 0 };
  return {
    cost,
    tokens: tokens.input + tokens.output + tokens.reasoning + tokens.cache.read + tokens.cache.write,
  };
}
