import { createHash } from "node:crypto";
import { isRecord } from "../../contract/records.ts";
import { oneLine } from "../../contract/text.ts";
import type { ToolResult } from "../runtime.ts";

/** A turn is in a loop when one call has come back this often with nothing new in between. */
const MAX_REPEATS = 5;
/** A call that sleeps, or whose result differs in its times, may be waiting for something. */
const MAX_POLLS = 20;

/** Arguments that do not change what a call does. */
const remarks = ["description", "timeout"];
/** Durations and times of day, as test runners print them. */
const times =
  /\b\d[\d.]{0,20} ?(?:[nµum]?s|sec(?:ond)?s?)\b|\b\d\d:\d\d:\d\d[\d.]{0,10}|duration\w{0,8}\W{1,3}[\d.]+/gi;
/** OpenCode saves each long output under a new name, and gives that with the result. */
const savedOutput = /full output saved to.*/gi;

/**
 * Tells progress from activity in one turn. A call is new if its tool, its arguments or its result is. So paging through
 * a file, an edit between two test runs and polling a result that changes are all progress, and a cycle of any length is none.
 */
export class ToolCalls {
  /** The exact result that each call last had, by a hash of the call and its result without times. */
  readonly #results = new Map<string, string>();
  readonly #successes = new Set<string>();
  /** The calls that have come back since the last new one. */
  readonly #repeats = new Map<string, { call: string; weight: number }>();

  add({ name, input, output, failed }: ToolResult): void {
    const entries = Object.entries(isRecord(input) ? input : {}).filter(([key]) => !remarks.includes(key));
    const call = `${name} ${JSON.stringify(Object.fromEntries(entries.sort(([a], [b]) => a.localeCompare(b))))}`;
    const result = output.replace(savedOutput, "");
    const key = hash(`${call}\n${result.replace(times, "")}`);
    const [before, exact] = [this.#results.get(key), hash(result)];
    this.#results.set(key, exact);
    if (!failed) this.#successes.add(key);

    if (before === undefined) {
      this.#repeats.clear();
      return;
    }
    const mayBeWaiting = before !== exact || /"command":.*\bsleep\b/i.test(call);
    const weight = (this.#repeats.get(key)?.weight ?? 0) + (mayBeWaiting ? 1 : MAX_POLLS / MAX_REPEATS);
    this.#repeats.set(key, { call, weight });
  }

  /** The calls of the loop that the turn is in, if it is in one. */
  loop(): string | undefined {
    const repeats = [...this.#repeats.values()];
    if (!repeats.some(({ weight }) => weight >= MAX_POLLS)) return undefined;
    return oneLine(repeats.map(({ call }) => call).join(", "), 2000);
  }

  /** The same for two turns whose successful calls are the same. Undefined if there was none. */
  digest(): string | undefined {
    return this.#successes.size > 0 ? hash([...this.#successes].sort().join()) : undefined;
  }
}

function hash(text: string): string {
  return createHash("sha256").update(text).digest("base64url").slice(0, 12);
}
