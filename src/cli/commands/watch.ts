import { inertJson } from "../../contract/inert.ts";
import { isOver } from "../../contract/status.ts";
import { type Context, hubOf } from "../context.ts";
import { type ExitCode, exitCodes } from "../exit-codes.ts";
import { conclude } from "../runs/follow.ts";
import { readStatus, statusesOf } from "../runs/statuses.ts";
import type { Printer } from "../terminal/printer.ts";
import { type Progress, progressOn } from "../views/progress.ts";

/** Shows a run until it is over. It only looks: Ctrl-C leaves the run going. */
export async function watch(
  context: Context,
  named: string | undefined,
  options: { json?: boolean },
  signal: AbortSignal,
): Promise<ExitCode> {
  const hub = hubOf(context);
  const progress = options.json ? jsonLinesOn(context.out) : progressOn(context.out);
  // In `watch | head`, the reader leaves first.
  const reader = new AbortController();
  context.out.stream.once("error", () => reader.abort());
  let run = await readStatus(hub, named);
  try {
    for await (run of statusesOf(hub, run.runId, AbortSignal.any([signal, reader.signal]))) {
      progress.show(run);
      if (isOver(run)) break;
    }
  } finally {
    progress.finish();
  }
  return isOver(run) ? conclude(context, run, options) : exitCodes.interrupted;
}

function jsonLinesOn(out: Printer): Progress {
  let shown = "";
  return {
    show(status) {
      const line = inertJson(status);
      if (line !== shown) out.view([line]);
      shown = line;
    },
    hide() {},
    finish() {},
  };
}
