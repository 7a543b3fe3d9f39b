import { createInterface } from "node:readline/promises";
import { inert } from "../../contract/inert.ts";
import type { Printer } from "./printer.ts";

/** Reads one line. Resolves with undefined when the input ends, or when `signal` cancels the question. */
export type Ask = (prompt: string, signal: AbortSignal) => Promise<string | undefined>;

export function askOn(input: NodeJS.ReadableStream, { stream: output }: Printer): Ask {
  return async (prompt, signal) => {
    if (signal.aborted || !input.readable) return undefined;
    // Left in line mode, the terminal does the editing, and Ctrl-C stays a signal.
    const lines = createInterface({ input, terminal: false, signal });
    output.write(inert(prompt));
    try {
      for await (const line of lines) return line.trim();
      output.write("\n");
      return undefined;
    } finally {
      lines.close();
    }
  };
}

/** Only "y" or "yes" agrees. Undefined if there was no answer. */
export async function confirm(ask: Ask, question: string, signal: AbortSignal): Promise<boolean | undefined> {
  const answer = await ask(`${question} [y/N] `, signal);
  return answer === undefined ? undefined : /^y(es)?$/i.test(answer);
}

/** Asks until the answer is one of the choices, by its number or by its words. */
export async function choose<Choice extends { label: string }>(
  { ask, err }: { ask: Ask; err: Printer },
  choices: readonly Choice[],
  signal: AbortSignal,
): Promise<Choice | undefined> {
  err.text(choices.map(({ label }, index) => `  ${index + 1}) ${label}`).join("\n"));
  for (;;) {
    const answer = await ask(`Choose 1-${choices.length}: `, signal);
    if (answer === undefined) return undefined;
    const chosen = choices.find(({ label }, index) => [label, `${index + 1}`].includes(answer.toLowerCase()));
    if (chosen) return chosen;
  }
}
