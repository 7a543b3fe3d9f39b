import parseDiff from "parse-diff";
import type { DiffLine, FileDiff, FilePage } from "../../../contract/dashboard.ts";
import { RelayError } from "../../../contract/errors.ts";
import { clip } from "../../../contract/text.ts";
import type { ChangedFile } from "../../../contract/workspace.ts";

// A patch is only split at its files. Just those that the page shows are parsed, so a long one opens as a short one does.

const NEXT_FILE = "\ndiff --git ";
const LONGEST_FILE_BYTES = 2 * 2 ** 20;
const LONGEST_HEADER_BYTES = 16 * 1024;
const LONGEST_LINE = 2000;

const kinds = { add: "added", del: "removed", normal: "same" } as const;

/** The files whose paths hold the filter, in any case. The patch may have been cut anywhere. */
export function listFiles(
  patch: Buffer,
  { filter, offset, limit }: { filter: string; offset: number; limit: number },
): Omit<FilePage, "cut"> {
  const wanted = filter.toLowerCase();
  const matching = [...sectionsOf(patch).entries()].filter(
    ([, section]) => !wanted || pathIn(headerOf(section)).toLowerCase().includes(wanted),
  );
  const files = matching
    .slice(offset, offset + limit)
    .map(([index, section]) => ({ index, ...summaryOf(section) }));
  return { files, total: matching.length };
}

export function readFileDiff(
  patch: Buffer,
  index: number,
  { offset, limit }: { offset: number; limit: number },
): FileDiff {
  const section = sectionsOf(patch)[index];
  if (!section) throw new RelayError("NOT_FOUND", "The change no longer has that file. Choose another.");
  const lines = linesOf(section);
  const path = pathIn(headerOf(section));
  return { path, lines: lines.slice(offset, offset + limit), offset, total: lines.length };
}

/** Each line inside a hunk begins with a sign, so none can pass for the start of a file. */
function sectionsOf(patch: Buffer): Buffer[] {
  const sections: Buffer[] = [];
  for (let start = 0; start < patch.length; ) {
    const end = patch.indexOf(NEXT_FILE, start) + 1 || patch.length;
    sections.push(patch.subarray(start, end));
    start = end;
  }
  return sections;
}

function headerOf(section: Buffer): string[] {
  const [header = ""] = section.toString("utf8", 0, LONGEST_HEADER_BYTES).split(/\n(?:@@|literal|delta) /);
  return header.trimEnd().split("\n");
}

function fieldOf(header: string[], name: string): string | undefined {
  const line = header.find((each) => each.startsWith(`${name} `));
  return line?.slice(name.length + 1).replace(/^"(.*)"$/, "$1");
}

/** Unless the file was renamed, the first line holds its path twice. parse-diff splits that wrongly at a space. */
function pathIn(header: string[]): string {
  const twice = (header[0] ?? "").slice(NEXT_FILE.length - 1);
  return (
    fieldOf(header, "rename to") ?? twice.slice((twice.length + 1) / 2).replace(/^"b\/(.*)"$|^b\//, "$1")
  );
}

function parse(section: Buffer): parseDiff.File | undefined {
  return parseDiff(section.toString("utf8", 0, LONGEST_FILE_BYTES))[0];
}

function summaryOf(section: Buffer): ChangedFile {
  const header = headerOf(section);
  const from = fieldOf(header, "rename from");
  const { additions = 0, deletions = 0, new: isNew, deleted } = parse(section) ?? {};
  const change = from ? "renamed" : isNew ? "added" : deleted ? "deleted" : "modified";
  return { path: pathIn(header), from, change, added: additions, removed: deletions };
}

function linesOf(section: Buffer): DiffLine[] {
  const header = headerOf(section);
  const isBinary = header.some((line) => /^(GIT binary patch|Binary files)/.test(line));
  const remarks = header.filter((line) => /^(old mode|new mode|rename from) /.test(line));
  const lines = (parse(section)?.chunks ?? []).flatMap(({ content, changes }) => [
    remark(content),
    ...changes.map(lineOf),
  ]);
  if (section.length > LONGEST_FILE_BYTES && !isBinary)
    lines.push(remark("The diff of this file is cut here. The patch file has the rest."));
  const all = [...[...remarks, ...(isBinary ? ["A binary file."] : [])].map(remark), ...lines];
  return all.length > 0 ? all : [remark("An empty file.")];
}

function lineOf(change: parseDiff.Change): DiffLine {
  if (change.content.startsWith("\\")) return remark(change.content);
  const number = change.type === "normal" ? change.ln2 : change.ln;
  return { kind: kinds[change.type], number, text: clip(change.content.slice(1), LONGEST_LINE) };
}

function remark(text: string): DiffLine {
  return { kind: "remark", text };
}
