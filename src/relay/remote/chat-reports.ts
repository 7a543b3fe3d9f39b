import pLimit from "p-limit";
import { z } from "zod";
import { RelayError } from "../../contract/errors.ts";
import { inert } from "../../contract/inert.ts";
import { type AttentionItem, isOver, type RunStatus } from "../../contract/status.ts";
import { clip } from "../../contract/text.ts";
import type { Transaction } from "../engine/transaction.ts";
import { postNotice } from "../hosts/inboxes.ts";
import type { Services } from "../services.ts";
import type { Membership } from "./membership.ts";

/** The cluster announces each change, but an announcement is lost while its database cannot be reached. */
const CHECK_EVERY_MS = 60_000;
const LONGEST_NOTICE = 20_000;

interface Subscription {
  runId: string;
  /** The cluster's name. */
  cluster: string;
  sessionID: string;
}

export interface ChatReports {
  /** Never rejects, because the run is already submitted. */
  subscribe(subscription: Subscription): Promise<void>;
  /** Looks at the subscribed runs of the cluster that the hub has joined. */
  check(): void;
  stop(): void;
}

/** Tells the chat that submitted a remote run when that run is blocked, and posts its report there, each once. */
export function reportToChats({ engine, clock, log }: Services, cluster: Membership): ChatReports {
  const inOrder = pLimit(1);
  let subscribed = new Set<string>();
  let cancelTimer = (): void => {};
  let isStopped = false;

  function check(): void {
    if (isStopped || !cluster.isJoined || inOrder.pendingCount > 0) return;
    inOrder(checkAll).catch((err: unknown) => {
      // The cluster is away, and the timer tries again.
      if (!(err instanceof RelayError)) log.error({ err }, "Remote runs could not be reported");
    });
  }

  async function checkAll(): Promise<void> {
    const rows = await engine.store.db.remoteRun.findMany();
    subscribed = new Set(rows.map(({ runId }) => runId));
    if (rows.length === 0 || isStopped) return;
    cancelTimer();
    cancelTimer = clock.after(CHECK_EVERY_MS, check);
    const client = await cluster.client();
    const own = rows.filter((row) => row.cluster === client.name);
    const statuses = await client.statuses(own.map(({ runId }) => runId));
    for (const row of own)
      if (!isStopped) await engine.transact((tx) => report(tx, row, statuses.get(row.runId)));
  }

  cluster.onChange((runId) => subscribed.has(runId) && check());
  return {
    check,
    subscribe: (row) =>
      engine
        .transact(({ db }) => db.remoteRun.upsert({ where: { runId: row.runId }, create: row, update: {} }))
        .then(check, (err: unknown) => log.error({ err }, "A remote run will not report to its chat")),
    stop() {
      isStopped = true;
      cancelTimer();
    },
  };
}

async function report(
  tx: Transaction,
  { runId, sessionID, reported }: Subscription & { reported: string },
  run: RunStatus | undefined,
): Promise<void> {
  const post = (text: string): Promise<void> => postNotice(tx, sessionID, clip(inert(text), LONGEST_NOTICE));
  if (!run || isOver(run)) {
    await tx.db.remoteRun.delete({ where: { runId } });
    const lost = "The cluster no longer has this run, or cannot read it.";
    return post(run?.detail?.report ?? `${runId}: ${run?.nextStep ?? lost}`);
  }
  const known = z.array(z.string()).parse(JSON.parse(reported));
  const items = run.status === "blocked" ? run.attentionItems : [];
  const ids = JSON.stringify(items.map(keyOf));
  if (ids !== reported) await tx.db.remoteRun.update({ where: { runId }, data: { reported: ids } });
  for (const { reason, advice } of items.filter((item) => !known.includes(keyOf(item))))
    await post(`${runId}: ${reason}\n\n${advice} To act, run \`team-relay resume ${runId}\`.`);
}

function keyOf({ id, reason }: AttentionItem): string {
  return id ?? reason;
}
