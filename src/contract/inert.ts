/** Control characters other than the line feed and the tab, and the marks that reorder or break lines. */
const active = /(?![\n\t])[\p{Cc}\u2028-\u202e\u2066-\u2069]/gu;

function codeOf(character: string, digits: number): string {
  return character.charCodeAt(0).toString(16).padStart(digits, "0");
}

/** Spells out whatever a terminal would act on, so that foreign text can only ever be read. */
export function inert(text: string): string {
  return text
    .replaceAll("\r\n", "\n")
    .replace(active, (found) => (found <= "\xff" ? `\\x${codeOf(found, 2)}` : `\\u${codeOf(found, 4)}`));
}

/** Makes every string in a JSON value inert. A view that starts with this cannot forget a field. */
export function allInert<Value>(value: Value): Value {
  return JSON.parse(JSON.stringify(value, (_, each) => (typeof each === "string" ? inert(each) : each)));
}

/** JSON that parses to the same value. `JSON.stringify` alone escapes only the C0 controls. */
export function inertJson(value: unknown, indent?: number): string {
  return JSON.stringify(value, null, indent).replace(active, (found) => `\\u${codeOf(found, 4)}`);
}
