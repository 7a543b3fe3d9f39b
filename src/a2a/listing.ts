import { seenBy } from "../relay/auth/callers.ts";
import type { Store } from "../relay/store/store.ts";
import { Refusal } from "./errors.ts";
import type { List } from "./requests.ts";

/** One page of the caller's task ids, the newest status first. */
export async function findPage(
  store: Store,
  caller: string,
  { contextId, status, statusTimestampAfter, pageSize, pageToken }: List,
): Promise<{ ids: string[]; nextPageToken: string; totalSize: number }> {
  const statusAt = statusTimestampAfter === undefined ? undefined : { gte: Date.parse(statusTimestampAfter) };
  const where = { ...seenBy(caller), contextId, status, statusAt };
  const rows = await store.db.task.findMany({
    where: { ...where, OR: pageToken === undefined ? undefined : after(pageToken) },
    orderBy: [{ statusAt: "desc" }, { id: "desc" }],
    select: { id: true, statusAt: true },
    take: pageSize + 1,
  });
  const last = rows.length > pageSize && rows[pageSize - 1];
  return {
    ids: rows.slice(0, pageSize).map(({ id }) => id),
    nextPageToken: last ? Buffer.from(`${last.statusAt} ${last.id}`).toString("base64url") : "",
    totalSize:
      contextId === undefined && statusAt === undefined
        ? await store.countTasks({ ...seenBy(caller), states: status && [status] })
        : await store.db.task.count({ where }),
  };
}

function after(pageToken: string): object[] {
  const [, at, id] = /^(\d{1,15}) ([\w-]+)$/.exec(Buffer.from(pageToken, "base64url").toString()) ?? [];
  if (!id)
    throw new Refusal(
      "INVALID_PARAMS",
      "pageToken is not one that ListTasks gave. Leave it out for the first page.",
    );
  return [{ statusAt: { lt: Number(at) } }, { statusAt: Number(at), id: { lt: id } }];
}
