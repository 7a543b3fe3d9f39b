export type MarkerName = "READY" | "PROGRESS" | "BLOCKER" | "DONE";

export interface Marker {
  name: MarkerName;
  /** How much of the line the marker takes, with the Markdown around it. */
  length: number;
  /** Emphasis that opened before the marker and closes only after the text. */
  wrapper: string;
}

/** Indentation, headings, bullets, numbering and emoji. `>` quotes and `+` adds to a diff, so neither is here. */
const lead = /^\s*(?:(?:#{1,6}|[-*•]|\d{1,3}[.)])\s+|\p{Extended_Pictographic}\uFE0F?\s*){0,3}/u;
const marker = /^([*_`]{0,5})\\?\[ ?\*{0,2}TEAM(?:\\?_|[ -])(READY|PROGRESS|BLOCKER|DONE)\*{0,2} ?\\?\]/i;
const separator = /^[ \t]*(?::|：|[-–—](?= ))?/;

/** "[TEAM_DONE] is what I will send" speaks of the marker. After the others, such words open a question. */
const mention = /^ (?:is|was|means|marker|when|once|will be|would|should|must)\b/;

export function markerOf(line: string): Marker | undefined {
  const indent = lead.exec(line)?.[0].length ?? 0;
  const match = marker.exec(line.slice(indent));
  if (!match) return undefined;

  const name = match[2]?.toUpperCase() as MarkerName;
  const closer = [...(match[1] ?? "")].reverse().join("");
  const rest = line.slice(indent + match[0].length);
  const closed = [closer, `:${closer}`].find((form) => rest.startsWith(form));
  const text = rest.slice(closed?.length ?? 0);
  if (name === "DONE" && mention.test(text)) return undefined;

  const length = line.length - text.length + (separator.exec(text)?.[0].length ?? 0);
  return { name, length, wrapper: closed === undefined ? closer : "" };
}
