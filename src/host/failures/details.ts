import { clip } from "../../contract/text.ts";
import type { Evidence } from "./evidence.ts";
import { sanitize } from "./sanitize.ts";

const maxLength = 500;
const identifying =
  /(?:workspace|organi[sz]ation|org|project|account|user|team|consumer|session|request)-?(?:id|name)?$/;

/** An HTML error page from a proxy holds addresses and ids, and says all that matters in its title. */
function withoutPage(message: string): string {
  const page = message.search(/<!doctype|<html/i);
  if (page < 0) return message;
  return message.slice(0, page) + (/<title>([^<]{1,200})/i.exec(message)?.[1] ?? "");
}

/** What the error says, sanitized and short. */
export function detailsOf({ messages, fields, headers }: Evidence): string {
  // A gateway's message ("Provider returned error") is followed by the upstream's, which has the cause.
  const distinct: string[] = [];
  for (const message of messages.map(withoutPage)) {
    if (!distinct.some((earlier) => earlier.includes(message))) distinct.push(message);
  }
  // The body and the headers give away names that no rule could tell from ordinary words.
  const names = [...fields, ...headers].filter(([name, value]) => identifying.test(name) && value.length > 3);
  const text = names.reduce((rest, [, name]) => rest.replaceAll(name, "[id]"), sanitize(distinct.join(" ")));
  return clip(text, maxLength);
}
