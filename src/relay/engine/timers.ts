import type { Timer } from "../../../prisma/generated/client.ts";
import type { Clock } from "../../contract/clock.ts";
import { isStorageError } from "../store/errors.ts";
import { upgradeTimer } from "../store/format.ts";
import type { Engine, Log } from "./engine.ts";
import { tablesAsWritten, tablesOf, unrestricted } from "./tables.ts";

/** The system's timers stand still while the machine sleeps, so a long wait looks at the wall clock now and then. */
const LONGEST_WAIT_MS = 60_000;
const AFTER_FAILURE_MS = 5000;
/** A later version may be able to restore the actor, which would wait for ever without its timer. */
const PUT_OFF_MS = 60 * 60_000;

/** Fires the stored timers, each once, overdue ones first. Returns the function that stops it. */
export function runTimers(engine: Engine, clock: Clock, log: Log): () => void {
  let armed: { dueAt: number; cancel(): void } | undefined;
  let stopped = false;

  function arm(dueAt: number): void {
    if (stopped || dueAt >= (armed?.dueAt ?? Infinity)) return;
    armed?.cancel();
    const cancel = clock.after(Math.min(Math.max(0, dueAt - clock.now()), LONGEST_WAIT_MS), () => {
      armed = undefined;
      if (clock.now() < dueAt) return arm(dueAt);
      fireDue().catch((err: unknown) => {
        if (!stopped) log.error({ err }, "Timers could not fire");
        arm(clock.now() + AFTER_FAILURE_MS);
      });
    });
    armed = { dueAt, cancel };
  }

  async function fireDue(): Promise<void> {
    const { timer } = unrestricted(engine.store).db;
    const due = await timer.findMany({
      where: { dueAt: { lte: clock.now() } },
      orderBy: { dueAt: "asc" },
      take: 100,
    });
    await Promise.all(due.map(fire));
    arm((await timer.findFirst({ orderBy: { dueAt: "asc" } }))?.dueAt ?? Infinity);
  }

  async function fire({ event, format, ...where }: Timer): Promise<void> {
    try {
      await engine.transact(async (tx) => {
        // Work that was committed in the meantime may have canceled it, or set it anew.
        const { count } = await (await tablesOf(tx)).timer.deleteMany({ where });
        const actor = count > 0 ? await tx.actor(where.actorId) : undefined;
        if (actor) await tx.forward(actor.id, { type: upgradeTimer(event, format, actor.machine) });
      });
    } catch (err) {
      if (isStorageError(err)) throw err;
      log.error({ err, ...where }, "A timer's actor could not take it, so it is put off");
      await engine.transact((tx) =>
        tablesAsWritten(tx).timer.updateMany({ where, data: { dueAt: tx.now + PUT_OFF_MS } }),
      );
    }
  }

  const stopListening = engine.onCommit(({ nextDue }) => arm(nextDue));
  arm(clock.now());
  return () => {
    stopped = true;
    armed?.cancel();
    stopListening();
  };
}
