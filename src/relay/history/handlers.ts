import { RelayError } from "../../contract/errors.ts";
import type { journalOperations } from "../../contract/operations/journal.ts";
import { inboxId } from "../../machines/inbox/inbox.ts";
import type { Engine } from "../engine/engine.ts";
import { latestSeq, readJournal } from "../engine/journal.ts";
import { listActors } from "../engine/listing.ts";
import type { ActorIdentity } from "../engine/snapshots.ts";
import { verify } from "../engine/verify.ts";
import type { Handlers } from "../services.ts";
import { snapshotOf } from "./snapshot.ts";

const LONGEST_PAGE = 2000;

export function journalHandlers(engine: Engine): Handlers<typeof journalOperations> {
  /** A session's id stands for its inbox. */
  const identify = async (id: string): Promise<ActorIdentity | undefined> =>
    (await listActors(engine, { ids: [id, inboxId(id)] }))[0];

  const unknown = (id: string): RelayError =>
    new RelayError("NOT_FOUND", `Nothing is recorded under ${id}. \`team-relay runs\` lists the runs.`);

  return {
    async journal_events({ id, afterSeq, limit }) {
      const actor = await identify(id);
      const stream = actor?.stream ?? id;
      const latest = await latestSeq(engine, stream);
      if (latest === 0) throw unknown(id);
      const actorId = actor && actor.id !== stream ? actor.id : undefined;
      return {
        id,
        events: await readJournal(engine, { stream, actorId, afterSeq }, Math.min(limit, LONGEST_PAGE)),
        latestSeq: latest,
      };
    },

    async journal_snapshot({ id, at }) {
      const actor = await identify(id);
      if (!actor) throw unknown(id);
      const latest = await latestSeq(engine, actor.stream);
      const snapshot = (at ?? latest) <= latest ? await snapshotOf(engine, actor, at) : undefined;
      if (!snapshot) {
        throw new RelayError(
          "INVALID_INPUT",
          `${id} did not exist at position ${at}. Its journal ends at ${latest}.`,
        );
      }
      return { ...snapshot, seq: at ?? latest };
    },

    async journal_verify() {
      const actors = await listActors(engine, {});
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
