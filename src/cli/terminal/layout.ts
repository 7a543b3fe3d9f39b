import truncate from "cli-truncate";
import stringWidth from "string-width";
import wrapAnsi from "wrap-ansi";

const NARROWEST = 20;

/** Lines the cells up in columns. A row that is too wide loses its end. */
export function table(rows: readonly (readonly string[])[], width: number, indent = ""): string[] {
  const widths = (rows[0] ?? []).map((_, column) =>
    Math.max(...rows.map((row) => stringWidth(row[column] ?? ""))),
  );
  return rows.map((row) => {
    const cells = row.map((cell, column) => cell + " ".repeat((widths[column] ?? 0) - stringWidth(cell)));
    return truncated(indent + cells.filter(Boolean).join("  ").trimEnd(), width);
  });
}

export function truncated(line: string, width: number): string {
  return stringWidth(line) > width ? truncate(line, width) : line;
}

export function wrapped(text: string, width: number, indent = ""): string[] {
  const room = Math.max(NARROWEST, width - indent.length);
  return text
    .replaceAll("\t", "    ")
    .split("\n")
    .flatMap((line) => (stringWidth(line) > room ? wrapAnsi(line, room, { hard: true }).split("\n") : line))
    .map((line) => indent + line);
}
