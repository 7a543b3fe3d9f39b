import { markerOf } from "./marker.ts";

/** A stretch of lines that may show someone else's text: a file, a diff or a command's output. */
export type Block =
  | { type: "fence"; bar: string; depth: number; content: "own" | "foreign" | "undecided" }
  | { type: "tag"; closer: string }
  | { type: "diff" }
  | { type: "printout" };

const fence = /^\s*(`{3,}|~{3,})(?!~)([^`]*)$/;
const proseLanguage = /^(?:|te?xt|plain(?:text)?|json[c5]?|markdown|md)$/i;
const listingTag =
  /^\s*<(file|contents?|output|stdout|stderr|diff|tool_(?:result|output))(?:\s[^>]*)?(?<!\/)>/;
const diffHeader = /^(?:@@ |diff --git |\+\+\+ \S)/;
const diffLine = /^(?:[-+ \\]|@@|index |$)/;
const printCommand = /^\s*\$ (?:cat|head|tail|type|grep) /;

const fileName = /[\w-]\.[a-z]\w{0,7}\b/i;
const showsContent = /\b(?:contains|contents?|reads|says|prints|printed|output (?:of|is|was)|example)\b/i;

/** "NOTES.md", "Here is src/a.txt:" or "The file says:" above a fence. */
function isCaption(line: string): boolean {
  const text = line.replace(/[*`#]/g, "").trim();
  if (text.endsWith(":")) return fileName.test(text) || showsContent.test(text);
  return !text.includes(" ") && fileName.test(text);
}

/** The block that a line opens. `previous` is the last line with text above it. */
export function blockOpenedBy(line: string, previous: string | undefined): Block | undefined {
  const [, bar, language = ""] = fence.exec(line) ?? [];
  if (bar) {
    const foreign = !proseLanguage.test(language.trim()) || isCaption(previous ?? "");
    const wrapsWholeReply = previous === undefined;
    const content = foreign ? "foreign" : wrapsWholeReply ? "own" : "undecided";
    return { type: "fence", bar, depth: 1, content };
  }
  const tag = listingTag.exec(line)?.[1];
  if (tag) return line.includes(`</${tag}>`) ? undefined : { type: "tag", closer: `</${tag}>` };
  if (diffHeader.test(line)) return { type: "diff" };
  return printCommand.test(line) ? { type: "printout" } : undefined;
}

/** The block that is still open once `line` has been read. */
export function blockAfter(block: Block, line: string, previous: string | undefined): Block | undefined {
  switch (block.type) {
    case "tag":
      return line.includes(block.closer) ? undefined : block;
    case "diff":
      return diffLine.test(line) ? block : blockOpenedBy(line, previous);
    case "printout":
      return line.trim() ? block : undefined;
    case "fence": {
      const [, bar, language = ""] = fence.exec(line) ?? [];
      if (bar?.startsWith(block.bar)) {
        // Models nest fences of equal length, and only the inner opening has a language.
        const depth = block.depth + (language.trim() ? 1 : -1);
        return depth === 0 ? undefined : { ...block, depth };
      }
      if (block.content !== "undecided" || !line.trim()) return block;
      // A fence that sets off a signal begins with it. One that begins otherwise shows something else.
      return { ...block, content: markerOf(line) ? "own" : "foreign" };
    }
  }
}

export function isForeign(block: Block | undefined): boolean {
  if (block?.type !== "fence") return block !== undefined;
  return block.content !== "own" || block.depth > 1;
}
