import { z } from "zod";
import { RelayError } from "../../contract/errors.ts";
import type { RunRequest } from "../../contract/runs.ts";
import { pushedBy } from "../../machines/run/pull-request.ts";
import type { Reaction, Transaction } from "../engine/transaction.ts";
import type { RunSnapshot } from "./actors.ts";

/** Each push to a pull request makes its run the one to follow up, and has it watched again. */
export function recordPushes(onPush: (url: string) => void): Reaction {
  return (tx, { type }, actor) => {
    if (type !== "workspace.land.done" || !actor) return undefined;
    const { context: run } = actor.snapshot as RunSnapshot;
    const { url } = pushedBy(run)?.pullRequest ?? {};
    if (!url) return undefined;
    const latest = { runId: run.id, watched: true };
    tx.afterCommit(() => onPush(url));
    return tx.db.pullRequest
      .upsert({ where: { url }, create: { url, ...latest }, update: latest })
      .then(() => {});
  };
}

export function answeredKeys({ answered }: { answered: string }): string[] {
  return z.array(z.string()).parse(JSON.parse(answered));
}

/** Counts an automatic follow-up in the transaction that creates it, so no crash and no second host repeats one. */
export async function recordAnswer(
  { db }: Transaction,
  { url, keys }: NonNullable<RunRequest["answers"]>,
): Promise<void> {
  const answered = answeredKeys(await db.pullRequest.findUniqueOrThrow({ where: { url } }));
  if (keys.some((key) => answered.includes(key)))
    throw new RelayError("CONFLICT", `That feedback on ${url} has a follow-up already.`);
  const data = { answered: JSON.stringify([...answered, ...keys]), followUps: { increment: 1 } };
  await db.pullRequest.update({ where: { url }, data });
}
