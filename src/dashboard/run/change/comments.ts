import { useState } from "preact/hooks";
import type { DiffLine } from "../../../contract/dashboard.ts";
import { oneLine, quote } from "../../../contract/text.ts";

export interface Comment {
  path: string;
  line: DiffLine;
  text: string;
}

/** A user's comments on the lines of one run's change, until they are sent. */
export interface Comments {
  all: Comment[];
  on(path: string, line: DiffLine): Comment | undefined;
  /** A blank text removes the comment. */
  write(comment: Comment): void;
  clear(): void;
}

/** They are kept in the browser, so a reload loses none. */
export function useComments(runId: string): Comments {
  const key = `comments ${runId}`;
  const read = (): Comment[] => JSON.parse(localStorage.getItem(key) ?? "[]");
  const [all, setAll] = useState(read);

  function keep(comments: Comment[]): void {
    setAll(comments);
    if (comments.length > 0) localStorage.setItem(key, JSON.stringify(comments));
    else localStorage.removeItem(key);
  }

  return {
    all,
    on: (path, line) => all.find((comment) => isOn(comment, path, line)),
    write(comment) {
      // Read again, since another tab may have added some.
      const others = read().filter((each) => !isOn(each, comment.path, comment.line));
      keep(comment.text.trim() ? [...others, comment].sort(byPlace) : others);
    },
    clear: () => keep([]),
  };
}

export function placeOf({ path, line: { kind, number } }: Pick<Comment, "path" | "line">): string {
  return `${path}:${number}${kind === "removed" ? " (removed)" : ""}`;
}

/** The comments as words for the team. A line of the file is quoted, so that it cannot pass for the user's words. */
export function describeComments(comments: Comment[]): string {
  return comments
    .map(
      (comment) => `${oneLine(placeOf(comment), 500)}\n${quote(comment.line.text)}\n${comment.text.trim()}`,
    )
    .join("\n\n");
}

/** After a rework, another line may have that number. */
function isOn({ path, line }: Comment, wanted: string, { kind, number, text }: DiffLine): boolean {
  return path === wanted && line.kind === kind && line.number === number && line.text === text;
}

function byPlace(one: Comment, other: Comment): number {
  return one.path.localeCompare(other.path) || (one.line.number ?? 0) - (other.line.number ?? 0);
}
