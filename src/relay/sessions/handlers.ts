import { LRUCache } from "lru-cache";
import { RelayError } from "../../contract/errors.ts";
import { BACKGROUND_TICKET } from "../../contract/host-events.ts";
import type { Delivery, Part, sessionOperations } from "../../contract/operations/sessions.ts";
import { listed } from "../../contract/text.ts";
import { amendedTask } from "../../machines/run/amended-task.ts";
import { isQueued } from "../../machines/run/queue.ts";
import { listActors } from "../engine/listing.ts";
import { haltedAmong } from "../engine/outbox.ts";
import { unlessDamaged } from "../engine/snapshots.ts";
import { hostEventIntake, type SessionListener } from "../hosts/host-events.ts";
import { deliveryOf, type InboxSnapshot, readInbox, sendToInbox } from "../hosts/inboxes.ts";
import { readRun, readWorker } from "../runs/actors.ts";
import type { Handlers, Services } from "../services.ts";

export function sessionHandlers(
  services: Services,
  listeners: readonly SessionListener[],
): Handlers<typeof sessionOperations> {
  const { engine, hosts } = services;
  const { db } = engine.store;
  const takeEvents = hostEventIntake(services, listeners);
  /** For each host, the number of the next event that has not been committed. */
  const expected = new LRUCache<string, number>({ max: 1000 });

  async function status(sessionID: string): Promise<Delivery> {
    const ownership = await db.claim.findFirst({ where: { subject: sessionID, kind: { not: "run" } } });
    if (!ownership) {
      const recent = await db.claim.findMany({
        where: { kind: "session" },
        orderBy: { updatedAt: "desc" },
        take: 5,
      });
      const known =
        recent.length > 0
          ? ` The latest that it knows are ${listed(recent.map(({ subject }) => subject))}.`
          : "";
      throw new RelayError("NOT_FOUND", `The relay knows no session ${sessionID}.${known}`);
    }
    return {
      sessionID,
      ...deliveryOf(await readInbox(engine, sessionID)),
      open: hosts.isConnected(ownership.hostId),
    };
  }

  return {
    async host_report({ first, facts: events }, { hostId = "" }) {
      await takeEvents(hostId, events.slice(Math.max(0, (expected.get(hostId) ?? 0) - first)));
      expected.set(hostId, Math.max(first + events.length, expected.get(hostId) ?? 0));
      const spending = events.flatMap((event) =>
        event.type === "turn.news" && event.news.kind === "usage" ? event.key : [],
      );
      return { halted: spending.length > 0 ? await haltedAmong(engine, spending) : [] };
    },

    async tool_calls_report({ workerId, calls }, { hostId = "" }) {
      if (!hosts.isGone(hostId)) services.liveWork.report(workerId, calls);
      return {};
    },

    async session_parts({ sessionID }) {
      const parts: Part[] = [];
      for (const { runId, alias, workerId } of await db.participation.findMany({ where: { sessionID } })) {
        const run = await readRun(engine, runId).catch(unlessDamaged);
        if (!run || run.context.end) continue;
        const { roomCode } = run.context;
        const task = amendedTask(run.context);
        const worker = workerId ? (await readWorker(engine, workerId)).context : undefined;
        parts.push({
          runId,
          roomCode,
          task,
          alias,
          queued: isQueued(run.context) || undefined,
          role: worker?.role ?? "manager",
          brief: worker?.assignment?.brief,
        });
      }
      return { parts };
    },

    session_status: ({ sessionID }) => status(sessionID),

    async session_list_paused() {
      const sessions: Delivery[] = [];
      // An inbox that is paused during a turn stays busy until that has ended.
      const listings = ["paused", "busy"].map((state) => listActors(engine, { machine: "inbox", state }));
      for (const { id } of (await Promise.all(listings)).flat()) {
        const inbox = (await engine.actor(id).catch(unlessDamaged))?.snapshot as InboxSnapshot | undefined;
        if (inbox && inbox.context.pause !== null) sessions.push(await status(inbox.context.sessionID));
      }
      return { sessions };
    },

    async host_find({ project, orBackground }) {
      const open = hosts.openIn(project);
      if (open || !orBackground) return { hostId: open?.id };
      const background = hosts
        .connected()
        .filter((host) => host.project === project && host.ticket?.startsWith(BACKGROUND_TICKET));
      const runs = await listActors(engine, { machine: "run", project, open: true });
      const ids = (rows: { id: string }[]): string[] => rows.map(({ id }) => id);
      const where = { hostId: { in: ids(background) }, subject: { in: ids(runs) } };
      return { hostId: (await db.claim.findFirst({ where }))?.hostId };
    },

    async session_pause({ sessionID, reason = "A user paused it." }) {
      await status(sessionID);
      await engine.transact((tx) => sendToInbox(tx, sessionID, { type: "pause", reason }));
      return status(sessionID);
    },

    async session_resume({ sessionID }) {
      await status(sessionID);
      await engine.transact((tx) => sendToInbox(tx, sessionID, { type: "resume" }));
      return status(sessionID);
    },
  };
}
