import { distance } from "fastest-levenshtein";
import type { z } from "zod";
import { isRecord } from "../contract/records.ts";
import { canonical } from "../contract/text.ts";

/** What callers add to a key that they only half remember, as in `skillId` or `projectPath`. */
const SUFFIX = /(id|name|mode|path|dir|directory|type|usd|ing)?s?$/;
/** These are one letter from a key, and are words of their own. */
const OTHER_WORDS = ["mode", "modal", "still", "protect", "queued"];

/** Metadata may hold the caller's own keys. One that was surely meant as ours would be ignored in silence, so it is refused. */
export function refuseNearMisses(
  keys: readonly string[],
): (given: unknown, context: z.RefinementCtx) => unknown {
  return (given, context) => {
    for (const written of isRecord(given) ? Object.keys(given) : []) {
      const meant = keys.includes(written) ? undefined : keys.find((key) => isNear(written, key));
      if (meant)
        context.addIssue({ code: "custom", path: [written], message: `is not read. Write ${meant}` });
    }
    return given;
  };
}

function isNear(written: string, key: string): boolean {
  if (written.length > 2 * key.length + 10) return false;
  const [a, b] = [canonical(written), canonical(key)];
  const stem = b.replace(/id$/, "");
  if (a.startsWith(stem) && a.slice(stem.length).replace(SUFFIX, "") === "") return true;
  const sorted = (word: string): string => [...word].sort().join("");
  return sorted(a) === sorted(b) || (b.length > 4 && distance(a, b) === 1 && !OTHER_WORDS.includes(a));
}
