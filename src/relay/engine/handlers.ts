import { RelayError } from "../../contract/errors.ts";
import type { ActorSnapshot } from "../../contract/journal.ts";
import type { journalOperations } from "../../contract/operations/journal.ts";
import { inboxId } from "../../machines/inbox/inbox.ts";
import type { Handlers } from "../services.ts";
import type { Engine } from "./engine.ts";
import { readJournal, replay, verify } from "./journal.ts";
import { latestSeq } from "./unit.ts";

const LONGEST_PAGE = 2000;

interface Identity {
  id: string;
  machine: string;
  stream: string;
}

export function journalHandlers(engine: Engine): Handlers<typeof journalOperations> {
  const { db } = engine.store;
  const select = { id: true, machine: true, stream: true };

  /** A session's id stands for its inbox. */
  const identify = (id: string): Promise<Identity | null> =>
    db.actor.findFirst({ where: { id: { in: [id, inboxId(id)] } }, select });

  const unknown = (id: string): RelayError =>
    new RelayError("NOT_FOUND", `Nothing is recorded under ${id}. \`team-relay runs\` lists the runs.`);

  const snapshotOf = async (actor: Identity, at: number | undefined): ReturnType<typeof replay> =>
    at === undefined ? (await engine.actor(actor.id))?.snapshot : replay(engine, actor, at);

  return {
    async journal_events({ id, afterSeq, limit }) {
      const actor = await identify(id);
      const stream = actor?.stream ?? id;
      const latest = await latestSeq(db, stream);
      if (latest === 0) throw unknown(id);
      const actorId = actor && actor.id !== stream ? actor.id : undefined;
      const where = { stream, actorId, seq: { gt: afterSeq } };
      return {
        id,
        events: await readJournal(engine, { where, take: Math.min(limit, LONGEST_PAGE) }),
        latestSeq: latest,
      };
    },

    async journal_snapshot({ id, at }) {
      const actor = await identify(id);
      if (!actor) throw unknown(id);
      const latest = await latestSeq(db, actor.stream);
      const snapshot = (at ?? latest) <= latest ? await snapshotOf(actor, at) : undefined;
      if (!snapshot) {
        throw new RelayError(
          "INVALID_INPUT",
          `${id} did not exist at position ${at}. Its journal ends at ${latest}.`,
        );
      }
      const children: ActorSnapshot["children"] = [];
      const where = { stream: actor.id, id: { not: actor.id } };
      for (const child of await db.actor.findMany({ where, select, orderBy: { createdAt: "asc" } })) {
        const value = (await snapshotOf(child, at))?.value;
        if (value) children.push({ id: child.id, machine: child.machine, value });
      }
      const { value, context } = snapshot;
      return { id: actor.id, machine: actor.machine, value, context, seq: at ?? latest, children };
    },

    async journal_verify() {
      const actors = await db.actor.findMany({ select: { id: true } });
      const faults: { id: string; reason: string }[] = [];
      for (const { id } of actors) {
        const reason = await verify(engine, id);
        if (reason) faults.push({ id, reason });
        // The store never yields by itself, and runs should go on meanwhile.
        await new Promise(setImmediate);
      }
      return { actors: actors.length, faults };
    },
  };
}
