import type { TurnProgress } from "../../contract/turns.ts";
import type { Mask } from "./mask.ts";

/**
 * Masks a reply that is told in pieces. A secret may be split between two, so the end of the text is held back while
 * it could be the start of one. The turn's outcome has the rest.
 */
export function maskingStream(mask: Mask, tell: (progress: TurnProgress) => void): typeof tell {
  let whole = "";
  let sent = "";
  return (progress) => {
    if (progress.kind !== "text") return tell(progress);
    whole = whole.slice(0, progress.offset) + progress.text;
    const masked = mask(settledPart(whole, mask.values ?? []));
    if (masked.length <= sent.length || !masked.startsWith(sent)) return;
    tell({ kind: "text", offset: sent.length, text: masked.slice(sent.length) });
    sent = masked;
  };
}

function settledPart(text: string, secrets: readonly string[]): string {
  let end = text.length;
  // A key of a known form is one word of ASCII.
  while (end > 0 && /[!-~]/.test(text.charAt(end - 1))) end -= 1;
  const words = text.slice(0, end);
  const begun = Math.max(0, ...secrets.map((secret) => lengthBegun(words, secret)));
  return begun > 0 ? settledPart(words.slice(0, -begun).trimEnd(), secrets) : words;
}

/** How many of the secret's first characters end the text, short of all of them. */
function lengthBegun(text: string, secret: string): number {
  for (let length = secret.length - 1; length > 0; length--)
    if (text.endsWith(secret.slice(0, length))) return length;
  return 0;
}
