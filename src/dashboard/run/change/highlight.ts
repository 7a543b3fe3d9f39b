import { common, createLowlight } from "lowlight";
import type { DiffLine } from "../../../contract/dashboard.ts";

export interface Token {
  text: string;
  /** The class that highlight.js gives it. */
  kind?: string;
}

// lowlight returns a tree where highlight.js returns markup, so a file's text never becomes HTML.
const lowlight = createLowlight(common);

type Node = ReturnType<typeof lowlight.highlight>["children"][number];

/** The tokens of each line. The old and the new side of a hunk are each read whole, so a comment may span lines. */
export function highlighted(path: string, lines: DiffLine[]): Token[][] {
  const language = path.split(/[./]/).at(-1)?.toLowerCase() ?? "";
  const tokens = new Map<DiffLine, Token[]>();
  const hunks: DiffLine[][] = [[]];
  for (const line of lowlight.registered(language) ? lines : []) {
    if (line.kind === "remark") hunks.push([]);
    else hunks.at(-1)?.push(line);
  }
  for (const hunk of hunks.filter(({ length }) => length > 0)) {
    for (const otherSide of ["added", "removed"]) {
      const side = hunk.filter(({ kind }) => kind !== otherSide);
      const tree = lowlight.highlight(language, side.map(({ text }) => text).join("\n"));
      const rows = inRows(tree.children.flatMap((node) => tokensOf(node)));
      for (const [index, line] of side.entries()) tokens.set(line, rows[index] ?? []);
    }
  }
  return lines.map((line) => tokens.get(line) ?? [{ text: line.text }]);
}

function tokensOf(node: Node, kind?: string): Token[] {
  if (node.type === "text") return [{ text: node.value, kind }];
  if (node.type !== "element") return [];
  return node.children.flatMap((child) => tokensOf(child, String(node.properties.className).split(",")[0]));
}

function inRows(tokens: Token[]): Token[][] {
  const rows: Token[][] = [[]];
  for (const { text, kind } of tokens) {
    for (const [index, piece] of text.split("\n").entries()) {
      if (index > 0) rows.push([]);
      if (piece) rows.at(-1)?.push({ text: piece, kind });
    }
  }
  return rows;
}
