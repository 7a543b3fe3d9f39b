import { closest, distance } from "fastest-levenshtein";
import { canonical, listed } from "./text.ts";

/** The choice of which `written` is probably a typo, if there is one. */
export function nearest(written: string, choices: readonly string[]): string | undefined {
  if (choices.length === 0) return undefined;
  const spellings = choices.map(canonical);
  const best = closest(canonical(written), spellings);
  const isNear = distance(canonical(written), best) <= best.length / 2;
  return isNear ? choices[spellings.indexOf(best)] : undefined;
}

/** Stricter than `nearest`, for a place where a name that is none of the choices can be right too. */
export function misspelt(written: string, choices: readonly string[]): string | undefined {
  if (choices.includes(written)) return undefined;
  return choices.find(
    (choice) => distance(canonical(written), canonical(choice)) <= (choice.length > 5 ? 2 : 0),
  );
}

/** What to say after "there is no such thing": the nearest choice, and all of them. */
export function suggestion(written: string, choices: readonly string[]): string {
  const meant = nearest(written, choices);
  return `${meant ? `Did you mean ${meant}? ` : ""}The choices are ${listed(choices, 20)}.`;
}
