import { type Label, notableTests } from "../../contract/labels.ts";
import type { CheckStatus } from "../../contract/status.ts";
import { oneLine } from "../../contract/text.ts";

const SHOWN_TESTS = 5;

/** One line for each of the first tests that a user should know of. */
export function shownTests(check: CheckStatus): Label[] {
  const tests = notableTests(check).map(({ words, tone, name, message }) => ({
    words: oneLine([words, name, message].filter(Boolean).join(": "), 300),
    tone,
  }));
  const more = tests.length - SHOWN_TESTS + (check.comparison?.unlisted ?? 0);
  const rest: Label = {
    words: `and ${more} more${check.logFile ? ` in ${check.logFile}` : ""}`,
    tone: "waiting",
  };
  return more > 0 ? [...tests.slice(0, SHOWN_TESTS), rest] : tests;
}
