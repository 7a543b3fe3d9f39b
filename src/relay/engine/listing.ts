import type { Prisma } from "../../../prisma/generated/client.ts";
import type { Actor } from "./snapshots.ts";
import { type Source, tablesOf } from "./tables.ts";
import type { Transaction } from "./transaction.ts";

// Finding actors without restoring them, so a quarantined one is listed too.

/** An actor must match every field that is given. */
export interface ActorFilter {
  ids?: string[];
  machine?: string;
  stream?: string;
  project?: string;
  /** The top-level state. */
  state?: string | { not: string };
  /** False for an actor from which nothing more is due. */
  open?: boolean;
  createdSince?: number;
  unchangedSince?: number;
}

export interface ActorPage {
  first?: "oldest" | "newest";
  skip?: number;
  take?: number;
}

export type ListedActor = Omit<Actor, "snapshot" | "stored">;

/** In no particular order, unless the page names one. */
export async function listActors(
  source: Source,
  filter: ActorFilter,
  { first, ...range }: ActorPage = {},
): Promise<ListedActor[]> {
  return (await tablesOf(source)).actor.findMany({
    where: whereOf(filter),
    select: { id: true, machine: true, stream: true, project: true, createdAt: true },
    orderBy: first && { createdAt: first === "oldest" ? "asc" : "desc" },
    ...range,
  });
}

export async function countActors(source: Source, filter: ActorFilter): Promise<number> {
  return (await tablesOf(source)).actor.count({ where: whereOf(filter) });
}

/** The earliest last change, after `time`, of any actor that is not open. */
export async function firstClosedAfter(source: Source, time: number): Promise<number | null> {
  const where = { open: false, updatedAt: { gt: time } };
  const { _min } = await (await tablesOf(source)).actor.aggregate({ where, _min: { updatedAt: true } });
  return _min.updatedAt;
}

/** Takes a stream's actors off the lists of open ones. Their snapshots and journal stay as they are. */
export async function closeActors(tx: Transaction, stream: string): Promise<void> {
  await (await tablesOf(tx)).actor.updateMany({ where: { stream }, data: { open: false } });
}

function whereOf({ ids, createdSince, unchangedSince, ...columns }: ActorFilter): Prisma.ActorWhereInput {
  return {
    ...columns,
    id: { in: ids },
    createdAt: { gte: createdSince },
    updatedAt: { lte: unchangedSince },
  };
}
