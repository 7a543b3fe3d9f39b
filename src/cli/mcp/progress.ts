import type { ProgressToken, ServerNotification } from "@modelcontextprotocol/sdk/types.js";

/** Some clients count their timeout from the latest notification, so the latest message is repeated. */
const REPEAT_MS = 10_000;

export interface ProgressReporter {
  /** Tells the client, unless it was told the same last. */
  report(message: string): void;
  stop(): void;
}

/** Sends nothing for a call that has no token. */
export function progressReporter(
  progressToken: ProgressToken | undefined,
  send: (notification: ServerNotification) => Promise<void>,
): ProgressReporter {
  if (progressToken === undefined) return { report() {}, stop() {} };
  let progress = 0;
  let message: string | undefined;
  const notify = (): void => {
    progress += 1;
    // A client that has left does not fail the call.
    send({ method: "notifications/progress", params: { progressToken, progress, message } }).catch(() => {});
  };
  const timer = setInterval(notify, REPEAT_MS);
  return {
    report(next) {
      if (next === message) return;
      message = next;
      notify();
    },
    stop: () => clearInterval(timer),
  };
}
