import picocolors from "picocolors";
import type { Environment } from "../../contract/home.ts";
import { inert, inertJson } from "../../contract/inert.ts";

export type Colors = ReturnType<typeof picocolors.createColors>;

export type Stream = NodeJS.WritableStream & { isTTY?: boolean; columns?: number };

export interface Printer {
  readonly stream: Stream;
  /** They leave text as it is in a pipe, and under NO_COLOR. */
  readonly colors: Colors;
  readonly canRedraw: boolean;
  /** The terminal's width at this moment. A pipe has no limit. */
  width(): number;
  /** Prints any text, with its terminal escapes spelt out. */
  text(text: string): void;
  /** Prints a view's lines as they are. The view has made their foreign parts inert. */
  view(lines: readonly string[]): void;
  json(value: unknown): void;
}

export function createPrinter(stream: Stream, env: Environment): Printer {
  const canRedraw = stream.isTTY === true && env.TERM !== "dumb";
  const view = (lines: readonly string[]): void => {
    if (lines.length > 0) stream.write(`${lines.join("\n")}\n`);
  };
  return {
    stream,
    colors: picocolors.createColors(canRedraw && !env.NO_COLOR),
    canRedraw,
    width: () => (stream.isTTY ? stream.columns || 80 : Number.POSITIVE_INFINITY),
    text: (text) => view([inert(text)]),
    view,
    json: (value) => view([inertJson(value, 2)]),
  };
}
