import type { HubSettings } from "../contract/settings/schema.ts";
import type { Db } from "../relay/store/store.ts";
import { Refusal } from "./errors.ts";

/** With `routing.mode: "pair"`, a new task passes only between a listed pair or members of one room. */
export async function checkRoute(
  db: Db,
  { mode, pairs }: HubSettings["routing"],
  source: string | undefined,
  target: string | undefined,
): Promise<void> {
  if (mode === "open") return;
  if (source === undefined || target === undefined)
    throw new Refusal(
      "PERMISSION_DENIED",
      'routing.mode is "pair", so the metadata must name sourceSessionId and sessionId.',
    );
  const isListed = pairs.some(
    ({ sourceSessionID: from, targetSessionID: to, bidirectional }) =>
      (from === source && to === target) || (bidirectional && from === target && to === source),
  );
  if (isListed) return;
  const rooms = await db.member.findMany({ where: { sessionID: source, role: { not: "observer" } } });
  const roomCode = { in: rooms.map((member) => member.roomCode) };
  if (source !== target && (await db.member.findFirst({ where: { sessionID: target, roomCode } }))) return;
  throw new Refusal(
    "PERMISSION_DENIED",
    `${source} may not send to ${target}. List them in routing.pairs, or join them in one room.`,
  );
}
