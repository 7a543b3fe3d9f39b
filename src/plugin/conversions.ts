import type { EffectInput } from "../contract/effects.ts";
import type { Usage } from "../contract/usage.ts";

// Between the relay's forms and those that both versions of OpenCode use.

/** OpenCode's two parts of `provider/model`. A model's own id may hold slashes. */
export interface ModelRef {
  providerID: string;
  id: string;
}

export function splitModel(model: string): ModelRef {
  const [providerID = "", ...rest] = model.split("/");
  return { providerID, id: rest.join("/") };
}

/** OpenCode 1 calls the id `modelID` in messages and agents. */
export function joinModel(model: ModelRef | { providerID: string; modelID: string }): string {
  return `${model.providerID}/${"id" in model ? model.id : model.modelID}`;
}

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

type Toast = EffectInput<"toast.show">;

/** Adds what every toast of the relay has. */
export function toastOf(toast: Toast): Toast & { title: string; duration: number } {
  return { title: "Team Relay", duration: toast.variant === "info" ? 5000 : 12_000, ...toast };
}
