import type { Evidence } from "./evidence.ts";
import { day, leadingDuration, leadingInstant, minute, momentOf, second } from "./times.ts";

/** A wait up to this long may be a client's or a gateway's backoff, which says nothing of the limit. */
export const longestBackoff = minute;
const longestWait = 400 * day;

const resetField =
  /^(?:resets?(?:at|in|inseconds|time|seconds)|retry(?:after|afterseconds|delay)|quotareset(?:delay|timestamp))$/;
const resetWords =
  /\b(?:resets?|retry(?:ing)?|try again|wait|refresh(?:es|ed)?|renews?|available(?: again)?|regain access|until)(?: (?:in|after|at|on|for))?:? (?:about |approximately |~)?|请在? ?(?=\d)|将[在于] ?/gi;
const resetHeader =
  /^(?:x-|anthropic-)?(?:rate-?limit|codex)-(?:[\w-]+-)?(reset(?:-after-seconds|-after|-at)?)(?:-|$)/;

export function isPlausible(moment: number | undefined, now: number): moment is number {
  return moment !== undefined && moment >= now && moment <= now + longestWait;
}

function latest(moments: (number | undefined)[], now: number): number | undefined {
  const plausible = moments.filter((moment) => isPlausible(moment, now));
  return plausible.length > 0 ? plausible.reduce((a, b) => Math.max(a, b)) : undefined;
}

function resetInWords(text: string, now: number): number | undefined {
  const moments = [...text.matchAll(resetWords)].map((match) => {
    const start = match.index + match[0].length;
    const rest = text.slice(start, start + 100);
    const duration = leadingDuration(rest);
    return duration === undefined ? leadingInstant(rest, now) : now + Math.ceil(duration / second) * second;
  });
  return latest(moments, now);
}

/** An exact moment beats a rounded one in words, unless it is so near that it may be only a backoff. */
export function preferExact(
  exact: number | undefined,
  worded: number | undefined,
  now: number,
): number | undefined {
  return exact !== undefined && exact - now > longestBackoff ? exact : latest([exact, worded], now);
}

/** When this error says to come back. */
export function statedReset({ fields, headers, messages }: Evidence, now: number): number | undefined {
  const exact = [
    ...fields.filter(([name]) => resetField.test(name)).map(([, value]) => value),
    `${headers.get("retry-after-ms") ?? headers.get("x-ms-retry-after-ms") ?? ""}ms`,
    headers.get("retry-after") ?? "",
  ]
    .map((value) => momentOf(value, now))
    .find((moment) => isPlausible(moment, now));
  return preferExact(exact, resetInWords(messages.join("\n"), now), now);
}

/** When the spent window refills. Providers list every window on every reply, spent or not. */
export function windowReset({ headers }: Evidence, now: number): number | undefined {
  const windows = [...headers].flatMap(([name, value]) => {
    const word = resetHeader.exec(name)?.[1];
    if (!word) return [];
    const [remaining, used, status] = ["remaining", "used-percent", "status"].map((gauge) =>
      headers.get(name.replace(word, gauge)),
    );
    const spent = remaining === "0" || Number(used) >= 100 || status === "rejected";
    // A request can be refused with tokens left, so only the other gauges clear their window.
    const suspect = (remaining ?? used ?? status) === undefined || /tokens(?:-reset|-minute)?$/.test(name);
    return [{ moment: momentOf(value, now), spent, suspect }];
  });
  const spent = windows.filter((window) => window.spent);
  const culprits = spent.length > 0 ? spent : windows.filter((window) => window.suspect);
  return latest(
    culprits.map((window) => window.moment),
    now,
  );
}
