import type { Cooldowns } from "../../machines/worker/worker.ts";
import type { Transaction } from "../engine/transaction.ts";

/** The models that other runs have found used up, each with the time at which it is back. */
export async function readCooldowns({ db, now }: Transaction): Promise<Cooldowns> {
  const cooling = (await db.cooldown.findMany()).filter(({ until }) => until > now);
  return Object.fromEntries(cooling.map(({ model, until }) => [model, until]));
}
