import type { EffectInput } from "../contract/effects.ts";

type Toast = EffectInput<"toast.show">;

/** Adds what every toast of the relay has. */
export function toastOf(toast: Toast): Toast & { title: string; duration: number } {
  return { title: "Team Relay", duration: toast.variant === "info" ? 5000 : 12_000, ...toast };
}
