import { createReadStream } from "node:fs";
import { buffer } from "node:stream/consumers";
import { stripVTControlCharacters } from "node:util";
import { Lexer, type Token, type Tokens } from "marked";
import { decodeText } from "../../client/decode-text.ts";
import { messageOf, RelayError } from "../../contract/errors.ts";
import { limits } from "../../contract/limits.ts";
import { oneLine } from "../../contract/text.ts";

export interface TaskList {
  tasks: string[];
  /** How many tasks are marked as done. */
  done: number;
  /** The lines that belong to no task, other than headings and comments. */
  leftOut: string[];
}

/** An item of a list or a line, with all that belongs to it. */
interface Item {
  text: string;
  isDone: boolean;
}

const FRONT_MATTER = /^---\n(?:[\w-]+:.*\n(?:[ \t]+.*\n)*)+---(?:\n|$)/;
const BULLET = /^(?:[•◦▪‣·–—*+-]|\d{1,3}[.)])(?:\s+|$)/;
const UNTICKED = /^(?:\[\s?\](?!\()|☐)\s*/;
const TICKED = /^(?:\[\s?[x✓✔]\s?\](?!\()|[☑☒✅✓✔]|~~[^\n]+~~\s*(?:\n|$))/iu;
const DONE_HEADING = /^\W*(?:done|completed|finished)\W*$/i;

/** Rejects with the cause if the file cannot be read, or holds no task or too many. */
export async function readTaskFile(path: string): Promise<TaskList> {
  const refuse = (cause: string, code: "INVALID_INPUT" | "LIMIT_EXCEEDED" = "INVALID_INPUT"): never => {
    throw new RelayError(code, `${path} ${cause}`);
  };
  const bytes = await buffer(createReadStream(path, { end: limits.textBytes })).catch((error: unknown) =>
    refuse(`cannot be read (${messageOf(error)}). Name a text file after --file.`),
  );
  if (bytes.length > limits.textBytes)
    refuse(`is longer than ${limits.textBytes / 1024} KiB. Split it.`, "LIMIT_EXCEEDED");
  let text: string;
  try {
    text = decodeText(bytes);
  } catch (error) {
    return refuse(`cannot be read. ${messageOf(error)}`);
  }

  const list = parseTasks(text);
  const { tasks, done, leftOut } = list;
  if (leftOut.length > tasks.length + done)
    refuse(
      `has a list, but most of its lines are outside it, such as "${oneLine(leftOut[0] ?? "", 60)}". Start every task with "- ", and indent what belongs to it.`,
    );
  if (tasks.length + done === 0) refuse("has no task. Write a Markdown list, or one task a line.");
  if (tasks.length > limits.queuedTasks)
    refuse(`has ${tasks.length} tasks, and a queue holds ${limits.queuedTasks}. Split it.`, "LIMIT_EXCEEDED");
  return list;
}

/** The items of the text's Markdown lists, or else its lines. */
export function parseTasks(text: string): TaskList {
  const blocks = lex(dedent(plain(text).replace(FRONT_MATTER, ""))).flatMap(unindent);
  const hasList = blocks.some(({ type }) => type === "list");
  const items: Item[] = [];
  const leftOut: string[] = [];
  let last: Item | undefined;
  /** The depth of the heading, such as "Done", below which nothing is left to do. */
  let doneBelow = Infinity;

  const add = (item: Item): void => {
    last = { ...item, isDone: item.isDone || doneBelow !== Infinity };
    items.push(last);
  };
  for (const [index, block] of blocks.entries()) {
    if (block.type === "space" || block.type === "hr" || isComment(block)) continue;
    if (isHeading(block, hasList || index === 0)) {
      if (block.depth <= doneBelow) doneBelow = DONE_HEADING.test(block.text) ? block.depth : Infinity;
      last = undefined;
    } else if (block.type === "list") {
      const own = (block as Tokens.List).items;
      own.flatMap(itemsOf).forEach(add);
      leftOut.push(...own.flatMap(strayLinesOf));
    }
    // People seldom indent a code block as far as its item's text.
    else if (last && (block.type === "code" || block.type === "blockquote"))
      last.text += `\n${block.raw.trimEnd()}`;
    else if (hasList || block.type === "code") {
      leftOut.push(...linesOf(block));
      last = undefined;
    } else
      for (const line of linesOf(block)) {
        if (last && /^(?:\t| {2})/.test(line)) last.text += `\n${line}`;
        else add(itemOf(line.trim().replace(BULLET, "")));
      }
  }
  const written = items.filter(({ text }) => text !== "");
  const tasks = written.filter(({ isDone }) => !isDone).map(({ text }) => text);
  return { tasks, done: written.length - tasks.length, leftOut };
}

/** Without what comes along when a list is copied from a web page or a terminal. */
function plain(text: string): string {
  return stripVTControlCharacters(text)
    .replace(/[\u00A0\u2007\u202F]/g, " ")
    .split(/\r\n?|\n/)
    .map((line) => line.trimEnd())
    .join("\n");
}

/** GitHub's dialect knows fewer ways to type a checkbox than people do, so they stay in the text. */
function lex(text: string): Token[] {
  return new Lexer({ gfm: false }).blockTokens(text, []);
}

/** An item is one task with all that is nested in it. Below one that is done, each open checkbox is a task. */
function itemsOf(item: Tokens.ListItem): Item[] {
  const own = itemOf(openPartOf(item));
  if (!own.isDone) return [own];
  const nested = item.tokens.flatMap((block) => (block.type === "list" ? (block as Tokens.List).items : []));
  return [own, ...nested.filter(({ text }) => UNTICKED.test(text)).flatMap(itemsOf)];
}

/** Markdown joins a line with no bullet to the item above. If that is done, the line would vanish with it. */
function strayLinesOf(item: Tokens.ListItem): string[] {
  return TICKED.test(item.text)
    ? linesOf(item)
        .slice(1)
        .filter((line) => /^\S/.test(line))
    : [];
}

/** The item's text as it was typed, less the nested items that are done. */
function openPartOf({ text, tokens }: Tokens.ListItem): string {
  const nested = tokens.flatMap((block) => (block.type === "list" ? (block as Tokens.List).items : []));
  return nested
    .filter((item) => TICKED.test(item.text) && !/\[ ?\]/.test(item.text))
    .reduce((rest, { raw }) => rest.replace(`\n${raw.trimEnd()}`, ""), text);
}

function itemOf(text: string): Item {
  const typed = text.trim();
  return { text: typed.replace(UNTICKED, ""), isDone: TICKED.test(typed) };
}

/** Markdown also takes the lines above a row of hyphens for a heading. Among plain lines, that row only parts them. */
function isHeading(block: Token, mayBeUnderlined: boolean): block is Tokens.Heading {
  if (block.type !== "heading") return false;
  return /^\s*#/.test(block.raw) || ((mayBeUnderlined || block.depth === 1) && !block.text.includes("\n"));
}

function isComment({ type, raw }: Token): boolean {
  return type === "html" && /^\s*<!--.*-->\s*$/s.test(raw);
}

function linesOf({ raw }: Token): string[] {
  return raw.split("\n").filter((line) => !/^\s*[-=]*$/.test(line));
}

/** To Markdown, a list that is indented below its heading is a code block. */
function unindent(block: Token): Token[] {
  const inner = block.type === "code" && block.codeBlockStyle === "indented" ? lex(dedent(block.text)) : [];
  return inner[0]?.type === "list" ? inner : [block];
}

function dedent(text: string): string {
  const indent = /^[ \t]*(?=\S)/m.exec(text)?.[0] ?? "";
  return text
    .split("\n")
    .map((line) => (line.startsWith(indent) ? line.slice(indent.length) : line))
    .join("\n");
}
