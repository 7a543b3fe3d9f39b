export const second = 1000;
export const minute = 60 * second;
export const hour = 60 * minute;
export const day = 24 * hour;

const units: [RegExp, number][] = [
  [/^(?:ms|milli)/, 1],
  [/^[s秒]/, second],
  [/^[m分]/, minute],
  [/^(?:h|小时)/, hour],
  [/^[d天]/, day],
  [/^w/, 7 * day],
];

const durationPart =
  /^(?:,? (?:and )?)?(\d{1,12}(?:\.\d{1,12})?|an? |one ) ?(ms|milliseconds?|s|sec(?:ond)?s?|m|min(?:ute)?s?|h|h(?:ou)?rs?|d|days?|weeks?|秒|分钟|小时|天)(?![a-z])/i;

/** The length in ms of the duration that a text begins with: `6m0.5s`, `4hr 19min`, `5 days and 1 hour`. */
export function leadingDuration(text: string): number | undefined {
  let total: number | undefined;
  let rest = text.slice(0, 100);
  for (let part = durationPart.exec(rest); part; part = durationPart.exec(rest)) {
    const [whole, amount = "", unit = ""] = part;
    const size = units.find(([pattern]) => pattern.test(unit.toLowerCase()))?.[1] ?? 0;
    total = (total ?? 0) + (/^\d/.test(amount) ? Number(amount) : 1) * size;
    rest = rest.slice(whole.length);
  }
  return total;
}

const zone = String.raw` ?\(?(?=Z\b|UTC|GMT|[+-]\d\d)(?:Z|UTC|GMT)?(?:(?<sign>[+-])(?<hours>\d\d?):?(?<minutes>\d\d)?)?`;
const clock = String.raw`(?<hour>\d\d?)(?::(?<minute>\d\d)(?::(?<second>\d\d(?:\.\d+)?))?)? ?(?<half>[ap]m)?`;
const date = String.raw`(?<iso>\d{4}-\d\d-\d\d)|(?:[a-z]{3,9}, )?(?<words>\d\d? [a-z]{3,9} \d{4}|[a-z]{3,9} \d\d?,? \d{4})`;
const instant = new RegExp(`^(?:(?:${date})(?:T|,? (?:at )?))?${clock}${zone}`, "i");

/** The moment that a text begins with. Without a zone it could be a day off, so it counts as none. */
export function leadingInstant(text: string, now: number): number | undefined {
  const groups = instant.exec(text.slice(0, 100))?.groups;
  if (!groups || !(groups.minute || groups.half)) return undefined;
  const number = (name: string): number => Number(groups[name] ?? 0);

  const afternoon = groups.half?.toLowerCase() === "pm" ? 12 : 0;
  const hours = groups.half ? (number("hour") % 12) + afternoon : number("hour");
  const offset = (groups.sign === "-" ? -1 : 1) * (number("hours") * hour + number("minutes") * minute);
  const sinceMidnight = hours * hour + number("minute") * minute + number("second") * second - offset;

  const written = groups.iso ?? (groups.words && `${groups.words} UTC`);
  if (written) return Date.parse(written) + sinceMidnight;
  return now + ((((sinceMidnight - now) % day) + day) % day);
}

/** A header's or a field's value: seconds to wait, an epoch in seconds or ms, a duration or a date. */
export function momentOf(value: string, now: number): number | undefined {
  if (/^\d+(?:\.\d+)?$/.test(value)) {
    const number = Number(value);
    if (number >= 1e12) return number;
    return number * second + (number >= 1e9 ? 0 : now);
  }
  const duration = leadingDuration(value);
  return duration === undefined ? leadingInstant(value, now) : now + duration;
}
