import { RelayError } from "../../contract/errors.ts";
import type { Caller } from "../../contract/operations/operation.ts";
import { listed } from "../../contract/text.ts";
import type { Db } from "../store/store.ts";

const CANDIDATES = 20;

/** The run that is named, or else the only one that can be meant. A model reaches only runs that it is part of. */
export async function findRun(
  db: Db,
  { runId, roomCode }: { runId?: string; roomCode?: string },
  caller: Caller,
): Promise<string> {
  const parts = caller.sessionID
    ? await db.participation.findMany({ where: { sessionID: caller.sessionID } })
    : [];
  const own = parts.map((part) => part.runId);
  const reach = caller.as === "model" ? { in: own } : undefined;
  const runs = (where: object): Promise<{ id: string; open: boolean }[]> =>
    db.actor.findMany({
      where: { machine: "run", AND: [{ id: reach }, where] },
      select: { id: true, open: true },
      orderBy: { createdAt: "desc" },
      take: CANDIDATES,
    });

  if (runId !== undefined || roomCode !== undefined) {
    const id = runId ?? (await db.room.findUnique({ where: { code: roomCode } }))?.runId ?? "";
    const [named] = await runs({ id: { in: [id, `run-${id}`] } });
    if (named) return named.id;
    const valid = (await runs({})).map((run) => run.id);
    const hint = valid.length > 0 ? `The latest are ${listed(valid, 5)}.` : "Start one with /team <task>.";
    throw new RelayError("NOT_FOUND", `There is no run ${runId ?? `in room ${roomCode}`} for you. ${hint}`);
  }

  // Nearest first: the session's own runs, then its project's. Only the command line looks further.
  const scopes = [
    own.length > 0 && { id: { in: own } },
    caller.project && { project: caller.project },
    !caller.sessionID && {},
  ];
  for (const scope of scopes.filter((each) => typeof each === "object")) {
    const open = await runs({ ...scope, open: true });
    if (open.length > 1) {
      throw new RelayError(
        "AMBIGUOUS",
        `Several runs are going. Name one: ${listed(open.map((run) => run.id))}.`,
      );
    }
    const [run] = open.length > 0 ? open : await runs(scope);
    if (run) return run.id;
  }
  throw new RelayError("NOT_FOUND", "There is no team run here yet. Start one with /team <task>.");
}
