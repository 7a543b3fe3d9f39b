import type { ReportedTest } from "./test-result.ts";

/** Reads the top level of TAP, as bats and tape print it. Output without a plan is not TAP. */
export function readTap(output: string): ReportedTest[] {
  if (!/^1\.\.\d+/m.test(output)) return [];
  const points = output.matchAll(
    /^(not )?ok (\d+)(?: -)? ?(.*?)(?: # (.*))?$((?:\n(?: {2}(?! {2}#)|# ).*)*)/gm,
  );
  return [...points].map(([, not, number, title, directive = "", message]) => ({
    titles: [title || `test ${number}`],
    status: /^(skip|todo)/i.test(directive) ? "skipped" : not ? "failed" : "passed",
    message,
  }));
}
