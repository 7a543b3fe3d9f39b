import type { Spending } from "../../contract/overview.ts";
import type { Run } from "../../machines/run/run.ts";
import type { Reader } from "../engine/snapshots.ts";
import { readRestorableWorker } from "../runs/quarantine.ts";

/** A turn counts for the day on which it began. */
export async function spendingOf(reader: Reader, run: Run): Promise<Spending[]> {
  const turns: Spending[] = [];
  for (const { alias } of run.members) {
    const worker = (await readRestorableWorker(reader, run.id, alias))?.context;
    if (!worker) continue;
    for (const { cost, tokens, model = worker.model, at = run.startedAt } of Object.values(worker.usage))
      turns.push({ day: dayOf(at), model, cost, tokens });
  }
  return sumUp(turns);
}

/** One entry for each day and model on which anything was spent. */
export function sumUp(entries: Spending[]): Spending[] {
  const sums = new Map<string, Spending>();
  for (const { day, model, cost, tokens } of entries) {
    const sum = sums.get(`${day} ${model}`) ?? { cost: 0, tokens: 0 };
    sums.set(`${day} ${model}`, { day, model, cost: sum.cost + cost, tokens: sum.tokens + tokens });
  }
  return [...sums.values()].filter(({ cost, tokens }) => cost !== 0 || tokens !== 0);
}

/** The last `count` days up to today, the earliest first. */
export function lastDays(count: number, now: number): string[] {
  return Array.from({ length: count }, (_, index) => {
    const date = new Date(now);
    return dayOf(date.setDate(date.getDate() - (count - 1 - index)));
  });
}

/** In this machine's time zone. */
function dayOf(at: number): string {
  return new Date(at - new Date(at).getTimezoneOffset() * 60_000).toISOString().slice(0, 10);
}
