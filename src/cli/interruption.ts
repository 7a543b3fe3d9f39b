import { type ExitCode, exitCodes } from "./exit-codes.ts";

const signals = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/**
 * Turns Ctrl-C, `kill` and a closed terminal into an abort that the work can answer in good order. A second
 * one does nothing more, because npm passes on a Ctrl-C that the terminal has already delivered.
 */
export async function interruptibly(work: (signal: AbortSignal) => Promise<ExitCode>): Promise<ExitCode> {
  const controller = new AbortController();
  const abort = (): void => controller.abort();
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
