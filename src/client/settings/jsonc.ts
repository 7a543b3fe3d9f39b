import { type Node, type ParseError, parseTree, printParseErrorCode } from "jsonc-parser";
import { clip } from "../../contract/text.ts";

const advice: Partial<Record<ReturnType<typeof printParseErrorCode>, string>> = {
  InvalidSymbol: 'keys and text need straight double quotes, and comments start with "//"',
  InvalidEscapeCharacter: "a backslash must be written twice",
  InvalidUnicode: "a backslash must be written twice",
  InvalidCharacter: "a tab inside quotes must be written \\t",
  UnexpectedEndOfString: "the closing quote is missing",
  UnexpectedEndOfComment: "the comment is never closed",
  CommaExpected: "a comma is missing before this",
  EndOfFileExpected: "nothing may follow the last closing brace",
};

/**
 * Parses JSON that may have comments and trailing commas. Undefined when the text holds no value.
 * Throws a SyntaxError, with line and column, for text that is malformed.
 */
export function parseJsonc(text: string): Node | undefined {
  const errors: ParseError[] = [];
  const tree = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  // Later errors mostly follow from the first.
  const [first] = errors;
  if (first) {
    const code = printParseErrorCode(first.error);
    const found = text.slice(first.offset, first.offset + first.length);
    const fence = found.startsWith("```") ? "remove the Markdown fence around the JSON" : undefined;
    const cause = fence ?? advice[code] ?? code.replace(/\B[A-Z]/g, " $&").toLowerCase();
    throw new SyntaxError(`${placeOf(text, first.offset)}, at ${shown(found)}: ${cause}.`);
  }
  return tree;
}

/** An issue for each key that an object gives again, since a parser would silently keep only the last. */
export function repeatedKeys(text: string, node: Node): string[] {
  const children = node.children ?? [];
  const keys = node.type === "object" ? children.map((property) => property.children?.[0]?.value) : [];
  return children.flatMap((child, index) => {
    const repeated = keys.length > 0 && keys.indexOf(keys[index]) < index;
    const issue = repeated
      ? [`${placeOf(text, child.offset)}: ${JSON.stringify(keys[index])} is given twice. Keep one.`]
      : [];
    return [...issue, ...repeatedKeys(text, child)];
  });
}

function placeOf(text: string, offset: number): string {
  const lines = text.slice(0, offset).split(/\r\n?|\n/);
  return `line ${lines.length}, column ${(lines.at(-1)?.length ?? 0) + 1}`;
}

/** Spells out characters that would be invisible, such as a no-break space pasted from a web page. */
function shown(found: string): string {
  if (found === "") return "the end";
  const codePoint = (character: string): string =>
    `<U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}>`;
  return `\`${clip(found, 30).replace(/(?! )[\p{C}\p{Z}]/gu, codePoint)}\``;
}
