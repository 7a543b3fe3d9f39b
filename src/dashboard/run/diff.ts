export interface DiffLine {
  kind: "added" | "removed" | "same" | "remark";
  /** In the new file, or in the old one for a line that was removed. */
  number?: number;
  text: string;
}

export interface FileDiff {
  path: string;
  lines: DiffLine[];
}

const HUNK = /^@@ -(\d+)(?:,\d+)? \+(\d+)/;
const kinds = { "+": "added", "-": "removed", " ": "same" } as const;

/** Reads git's diff format, and tolerates one that was cut anywhere. */
export function readDiff(diff: string): FileDiff[] {
  return diff
    .split(/(?:^|\n)diff --git /)
    .slice(1)
    .map((section) => {
      const all = section.replace(/\n$/, "").split("\n");
      const firstHunk = all.findIndex((line) => HUNK.test(line));
      const header = firstHunk < 0 ? all : all.slice(0, firstHunk);
      return {
        path: pathIn(header),
        lines: firstHunk < 0 ? remarksIn(header) : numbered(all.slice(firstHunk)),
      };
    });
}

function pathIn([first = "", ...rest]: string[]): string {
  const renamed = rest.find((line) => line.startsWith("rename to "))?.slice("rename to ".length);
  // Unless the file was renamed, the line holds the same path twice, and a path may have spaces in it.
  return unquoted(renamed ?? first.slice((first.length + 1) / 2).replace(/^("?)b\//, "$1"));
}

function unquoted(path: string): string {
  return path.replace(/^"(.*)"$/, "$1");
}

function remarksIn(header: string[]): DiffLine[] {
  const isBinary = header.some((line) => /^(GIT binary patch|Binary files)/.test(line));
  const remarks = isBinary
    ? ["A binary file."]
    : header.slice(1).filter((line) => !line.startsWith("index "));
  return remarks.map((text) => ({ kind: "remark", text }));
}

function numbered(lines: string[]): DiffLine[] {
  let [before, after] = [0, 0];
  return lines.map((text) => {
    const hunk = HUNK.exec(text);
    if (hunk) [before, after] = [Number(hunk[1]), Number(hunk[2])];
    const kind = kinds[text.charAt(0) as keyof typeof kinds];
    if (!kind) return { kind: "remark", text };
    const number = kind === "removed" ? before : after;
    if (kind !== "added") before += 1;
    if (kind !== "removed") after += 1;
    return { kind, number, text };
  });
}
