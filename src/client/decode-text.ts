import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";

/** The text of a user's file: UTF-8, or UTF-16 with a byte order mark. Throws a SyntaxError for any other bytes. */
export function decodeText(bytes: Uint8Array): string {
  const text = legacyHookDecode(bytes);
  if (/[\0\uFFFD]/.test(text)) throw new SyntaxError("It is not UTF-8 text. Save it as UTF-8.");
  return text;
}
