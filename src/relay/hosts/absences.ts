import type { Clock } from "../../contract/clock.ts";

const FIRST_LOOK_MS = 250;
const LONGEST_LOOK_MS = 30_000;
/** Twice the longest pause of a host that is trying to connect. */
const RETURN_WITHIN_MS = 120_000;

export interface AbsentHost {
  id: string;
  pid: number;
  /** It was last seen before the machine started, so its pid may be another program's by now. */
  predatesBoot: boolean;
}

export interface AbsenceWatcher {
  clock: Clock;
  isAlive(pid: number): boolean;
  /** False once the host is back, or the hub stops. */
  isMissed(hostId: string): boolean;
  /** Rejects if the death could not be committed, and is then called again. */
  markDead(hostId: string): Promise<void>;
}

/** Marks a disconnected host as dead once its process has ended. A broken connection alone does not prove that. */
export function watchAbsent(watcher: AbsenceWatcher, { id, pid, predatesBoot }: AbsentHost): void {
  const { clock, isAlive, isMissed, markDead } = watcher;

  function look(waitedMs: number): void {
    const waitMs = Math.min(waitedMs + FIRST_LOOK_MS, LONGEST_LOOK_MS);
    const lookAgain = (): void => look(waitedMs + waitMs);
    clock.after(waitMs, () => {
      if (!isMissed(id)) return;
      // The time of the boot shifts when the clock is set, so the host is also given time to reconnect.
      const isPidReused = predatesBoot && waitedMs >= RETURN_WITHIN_MS;
      if (isAlive(pid) && !isPidReused) lookAgain();
      else markDead(id).catch(lookAgain);
    });
  }
  look(0);
}
