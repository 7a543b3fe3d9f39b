/** So many lines in a row must have been seen before. The first and the last of them stay, and say what is left out. */
const SHORTEST_REPEAT = 4;
const LEFT_OUT = ">   [as above]";

/** Takes the texts of one prompt in their order. */
export type RepeatFilter = (text: string) => string;

/** Shortens quoted output that the prompt has already, such as a traceback that many tests share. Tests' names stay. */
export function repeatFilter(): RepeatFilter {
  const seen = new Set<string>();
  return (text) => {
    const lines = text.split("\n");
    const repeated = new Set<number>();
    for (let first = 0; first + SHORTEST_REPEAT <= lines.length; first++) {
      const stretch = lines.slice(first, first + SHORTEST_REPEAT);
      if (!stretch.every((line) => /^>(?! - )/.test(line))) continue;
      const key = stretch.map((line) => line.slice(1).trim()).join("\n");
      if (seen.has(key)) for (let at = first + 1; at < first + SHORTEST_REPEAT - 1; at++) repeated.add(at);
      seen.add(key);
    }
    return lines
      .flatMap((line, at) => (repeated.has(at) ? (repeated.has(at - 1) ? [] : LEFT_OUT) : line))
      .join("\n");
  };
}
