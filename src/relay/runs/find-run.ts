import { RelayError } from "../../contract/errors.ts";
import type { Caller } from "../../contract/operations/operation.ts";
import { listed } from "../../contract/text.ts";
import type { Engine } from "../engine/engine.ts";
import { type ActorFilter, type ListedActor, listActors } from "../engine/listing.ts";

const CANDIDATES = 20;

/** The run that is named, or else the only one that can be meant. A model reaches only runs that it is part of. */
export async function findRun(
  engine: Engine,
  { runId, roomCode }: { runId?: string; roomCode?: string },
  caller: Caller,
): Promise<string> {
  const { db } = engine.store;
  const parts = caller.sessionID
    ? await db.participation.findMany({ where: { sessionID: caller.sessionID } })
    : [];
  const own = parts.map((part) => part.runId);
  const reachable = (ids: string[] | undefined): string[] | undefined =>
    caller.as === "model" ? own.filter((id) => ids?.includes(id) ?? true) : ids;
  const runs = ({ ids, ...filter }: ActorFilter, take = CANDIDATES): Promise<ListedActor[]> =>
    listActors(engine, { ...filter, machine: "run", ids: reachable(ids) }, { first: "newest", take });

  if (runId !== undefined || roomCode !== undefined) {
    const id = runId ?? (await db.room.findUnique({ where: { code: roomCode } }))?.runId ?? "";
    const [named] = await runs({ ids: [id, `run-${id}`] });
    if (named) return named.id;
    const valid = (await runs({})).map((run) => run.id);
    const hint = valid.length > 0 ? `The latest are ${listed(valid, 5)}.` : "Start one with /team <task>.";
    throw new RelayError("NOT_FOUND", `There is no run ${runId ?? `in room ${roomCode}`} for you. ${hint}`);
  }

  // Nearest first: the session's own runs, then its project's. Only the command line looks further.
  const scopes = [
    own.length > 0 && { ids: own },
    caller.project && { project: caller.project },
    !caller.sessionID && {},
  ];
  for (const scope of scopes.filter((each) => typeof each === "object")) {
    // A run that only waits for its turn is meant last.
    const begun = await runs({ ...scope, open: true, state: { not: "queued" } });
    const open = begun.length > 0 ? begun : await runs({ ...scope, open: true });
    if (open.length > 1) {
      throw new RelayError(
        "AMBIGUOUS",
        `Several runs are ${begun.length > 0 ? "going" : "queued"}. Name one: ${listed(open.map((run) => run.id))}.`,
      );
    }
    const [run] = open.length > 0 ? open : await runs({ ...scope, open: false }, 1);
    if (run) return run.id;
  }
  throw new RelayError("NOT_FOUND", "There is no team run here yet. Start one with /team <task>.");
}
