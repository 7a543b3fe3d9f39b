const second = 1000;
const minute = 60 * second;
const hour = 60 * minute;
const day = 24 * hour;

const units: readonly (readonly [RegExp, number])[] = [
  [/^(ms|msecs?|milliseconds?)$/i, 1],
  [/^(s|secs?|seconds?)$/i, second],
  // A capital M means months to many people.
  [/^m$/, minute],
  [/^(mins?|minutes?)$/i, minute],
  [/^(h|hrs?|hours?)$/i, hour],
  [/^(d|days?)$/i, day],
  [/^(w|weeks?)$/i, 7 * day],
];

/** Milliseconds of text such as "90s", "5 min" or "1h30m". Undefined unless all of the text is understood. */
export function parseDuration(text: string): number | undefined {
  let total = 0;
  let read = "";
  for (const [part, amount, word = ""] of text.matchAll(/\s*(\d+(?:\.\d+)?)\s*([a-z]+)\s*/giy)) {
    const unit = units.find(([spelling]) => spelling.test(word));
    if (!unit) return undefined;
    total += Number(amount) * unit[1];
    read += part;
  }
  return read !== "" && read === text && Number.isFinite(total) ? Math.round(total) : undefined;
}
