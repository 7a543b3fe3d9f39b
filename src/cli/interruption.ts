import { type ExitCode, exitCodes } from "./exit-codes.ts";

const signals = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
/** npm passes on a Ctrl-C that the terminal has already delivered, so one press can arrive twice. */
const SAME_PRESS_MS = 2000;

/**
 * Turns Ctrl-C, `kill` and a closed terminal into an abort that the work can answer in good order. A later
 * one exits at once.
 */
export async function interruptibly(work: (signal: AbortSignal) => Promise<ExitCode>): Promise<ExitCode> {
  const controller = new AbortController();
  let firstAt: number | undefined;
  const abort = (): void => {
    firstAt ??= Date.now();
    if (Date.now() - firstAt > SAME_PRESS_MS) process.exit(exitCodes.interrupted);
    controller.abort();
  };
  for (const signal of signals) process.on(signal, abort);
  try {
    return await work(controller.signal);
  } catch (error) {
    const { reason } = controller.signal;
    if (reason && error === reason) return exitCodes.interrupted;
    throw error;
  } finally {
    for (const signal of signals) process.off(signal, abort);
  }
}
