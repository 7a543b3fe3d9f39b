import { appendFileSync, existsSync, renameSync, statSync } from "node:fs";
import { messageOf } from "../../contract/errors.ts";

const LARGEST_LOG_BYTES = 5 * 2 ** 20;
const KEPT_OLD_LOGS = 2;

/**
 * A destination for the logger that moves a full file to `<file>.1`, and so on, and never throws.
 * Pino's own rotation runs in a worker thread, and would lose the last lines of a hub that dies.
 */
export function logFile(
  file: string,
  complain: (text: string) => void,
  largestBytes = LARGEST_LOG_BYTES,
): { write(line: string): void } {
  let lost: { lines: number; reason: string } | undefined;

  function append(text: string): void {
    const bytes = statSync(file, { throwIfNoEntry: false })?.size ?? 0;
    if (bytes > 0 && bytes + Buffer.byteLength(text) > largestBytes) rotate(file);
    appendFileSync(file, text, { mode: 0o600 });
  }

  return {
    write(line) {
      const gap = lost && { level: 50, time: Date.now(), ...lost, msg: "Lines could not be logged" };
      try {
        append(gap ? `${JSON.stringify(gap)}\n${line}` : line);
        lost = undefined;
      } catch (error) {
        if (!lost) complain(`The hub cannot write ${file} and goes on without it: ${messageOf(error)}`);
        lost = { lines: (lost?.lines ?? 0) + 1, reason: messageOf(error) };
      }
    },
  };
}

function rotate(file: string): void {
  for (let age = KEPT_OLD_LOGS; age > 0; age--) {
    const newer = age === 1 ? file : `${file}.${age - 1}`;
    if (existsSync(newer)) renameSync(newer, `${file}.${age}`);
  }
}
