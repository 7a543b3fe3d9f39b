import { dollars } from "./text.ts";
import type { Usage } from "./usage.ts";

// Apart from the schema, because every OpenCode loads this at start-up, and zod would double its cost.

export function totalUsage(usages: readonly Usage[]): Required<Usage> {
  const cost = usages.reduce((sum, usage) => sum + usage.cost, 0);
  const tokens = usages.reduce((sum, usage) => sum + usage.tokens, 0);
  const requests = usages.reduce((sum, usage) => sum + (usage.requests ?? 0), 0);
  return { cost: Number(cost.toFixed(6)), tokens, requests };
}

/** Each figure with its unit. Tokens that cost nothing have no price, as on a subscription, so no dollars are given. */
export function usageFigures({ cost, tokens, requests }: Usage): string[] {
  return [
    ...(cost > 0 ? [dollars(cost)] : []),
    `${tokens.toLocaleString("en")} tokens`,
    ...(requests ? [`${requests.toLocaleString("en")} ${requests === 1 ? "request" : "requests"}`] : []),
  ];
}
