import { createLogUpdate } from "log-update";
import type { RunStatus } from "../../contract/status.ts";
import type { Printer } from "../terminal/printer.ts";
import { changesBetween } from "./changes.ts";
import { frameOf, SPIN_MS } from "./frame.ts";

export interface Progress {
  show(status: RunStatus): void;
  /** Makes way for other output, until the next `show`. */
  hide(): void;
  /** Leaves the last status on the screen for good. */
  finish(): void;
}

export function progressOn(printer: Printer): Progress {
  return printer.canRedraw ? redrawn(printer) : plainProgress(printer);
}

/** Prints a line for each change, as `format` gives it. */
export function plainProgress(printer: Printer, format = (line: string): string => line): Progress {
  let shown: RunStatus | undefined;
  return {
    show(status) {
      printer.view(changesBetween(shown, status).map(format));
      shown = status;
    },
    hide() {},
    finish() {},
  };
}

function redrawn(printer: Printer): Progress {
  const update = createLogUpdate(printer.stream);
  let shown: RunStatus | undefined;
  let timer: NodeJS.Timeout | undefined;
  const frame = (status: RunStatus, live: boolean): string[] =>
    frameOf(status, { colors: printer.colors, width: printer.width(), now: Date.now(), live });
  const draw = (): void => shown && update(["", ...frame(shown, true)].join("\n"));

  function hide(): void {
    clearInterval(timer);
    timer = undefined;
    update.clear();
    update.done();
  }

  return {
    show(status) {
      shown = status;
      timer ??= setInterval(draw, SPIN_MS).unref();
      draw();
    },
    hide,
    finish() {
      hide();
      // What follows says in full why the run has stopped.
      if (shown) printer.view(["", ...frame({ ...shown, attentionItems: [] }, false)]);
      shown = undefined;
    },
  };
}
