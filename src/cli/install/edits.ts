import { applyEdits, createScanner, type Edit, type Node } from "jsonc-parser";

// jsonc-parser's own `modify` deletes the comments beside a removed item, and moves a comment at the end of
// a line to the item that it adds. These edits touch only the item and its comma.

/** Adds JSON text as the last item of an array or object, laid out like the items before it. */
export function appendItem(text: string, parent: Node, item: string): string {
  const last = parent.children?.at(-1);
  const closing = endOf(parent) - 1;
  const afterContent = text.slice(0, closing).trimEnd().length;
  const hasTrailingComma = last !== undefined && commaAfter(text, last) !== undefined;

  const ownLine = /[\r\n]/.test(text.slice(afterContent, closing));
  const indent = last && startsLine(text, last) ? indentOf(text, last) : `${indentOf(text, parent)}  `;
  const gap = ownLine ? lineEndingOf(text) + indent : last ? " " : "";
  const added = insertion(text, afterContent, gap + item + (hasTrailingComma ? "," : ""));
  return last && !hasTrailingComma ? insertion(added, endOf(last), ",") : added;
}

export function removeItem(text: string, item: Node): string {
  const siblings = item.parent?.children ?? [];
  const previous = siblings[siblings.indexOf(item) - 1];
  const comma = commaAfter(text, item) ?? (previous && commaAfter(text, previous));

  const ownsComma = comma === endOf(item);
  const { start, end } = withSpacing(text, item, endOf(item) + (ownsComma ? 1 : 0));
  const edits: Edit[] = [{ offset: start, length: end - start, content: "" }];
  if (comma !== undefined && !ownsComma) edits.push({ offset: comma, length: 1, content: "" });
  return applyEdits(text, edits);
}

/** Widens an item to its whole line if it is alone there, or else by the spaces on one side. */
function withSpacing(text: string, item: Node, end: number): { start: number; end: number } {
  const before = text.slice(0, item.offset);
  const next = end + text.slice(end).search(/[^ \t]/);
  if (startsLine(text, item) && /[\r\n]/.test(text.charAt(next))) {
    return { start: before.search(/(\r\n?|\n)[ \t]*$/), end: next };
  }
  const comesFirst = startsLine(text, item) || /[[{]$/.test(before);
  return comesFirst ? { start: item.offset, end: next } : { start: before.trimEnd().length, end };
}

export function replaceValue(text: string, { offset, length }: Node, content: string): string {
  return applyEdits(text, [{ offset, length, content }]);
}

export function sourceOf(text: string, node: Node): string {
  return text.slice(node.offset, endOf(node));
}

export function lineEndingOf(text: string): string {
  return /\r\n?|\n/.exec(text)?.[0] ?? "\n";
}

function insertion(text: string, offset: number, content: string): string {
  return applyEdits(text, [{ offset, length: 0, content }]);
}

function commaAfter(text: string, node: Node): number | undefined {
  const scanner = createScanner(text, true);
  scanner.setPosition(endOf(node));
  scanner.scan();
  return text[scanner.getTokenOffset()] === "," ? scanner.getTokenOffset() : undefined;
}

function endOf(node: Node): number {
  return node.offset + node.length;
}

function lineBefore(text: string, node: Node): string {
  return (
    text
      .slice(0, node.offset)
      .split(/[\r\n]/)
      .at(-1) ?? ""
  );
}

function startsLine(text: string, node: Node): boolean {
  return lineBefore(text, node).trim() === "";
}

function indentOf(text: string, node: Node): string {
  return /^[ \t]*/.exec(lineBefore(text, node))?.[0] ?? "";
}
