import type { FastifyRequest } from "fastify";
import type { HubSettings } from "../contract/settings/load.ts";
import { bearerOf, isSameToken } from "../relay/server/tokens.ts";
import type { Transaction } from "../relay/store/store.ts";
import { holderOf, OWNER } from "../relay/tasks/callers.ts";
import { Refusal } from "./errors.ts";

const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;

/**
 * The URL under which the caller reaches the hub. A web page can point a name of its own at 127.0.0.1, so any
 * name that is not this machine's is refused, and so is any page that the hub did not serve.
 */
export function checkedBaseUrl(
  { headers }: FastifyRequest,
  { publicUrl, allowRemoteAccess }: HubSettings["a2a"],
): string {
  const asked = URL.canParse(`http://${headers.host}`) ? new URL(`http://${headers.host}`) : undefined;
  const published = publicUrl === undefined ? undefined : new URL(publicUrl);
  if (
    !asked ||
    !(allowRemoteAccess || LOOPBACK.test(asked.hostname) || asked.hostname === published?.hostname)
  )
    throw forbidden("The hub does not answer under this Host. Set a2a.publicUrl or a2a.allowRemoteAccess.");
  if (headers.origin !== undefined && ![asked.origin, published?.origin].includes(headers.origin))
    throw forbidden("The hub does not answer pages of another origin.");
  return publicUrl?.replace(/\/+$/, "") ?? asked.origin;
}

/** The name of the request's token. */
export async function authenticate(
  request: FastifyRequest,
  ownersToken: string,
  db: Transaction,
): Promise<string> {
  const token = bearerOf(request);
  const caller = token && (isSameToken(token, ownersToken) ? OWNER : await holderOf(db, token));
  if (caller) return caller;
  const message = "Send `Authorization: Bearer <token>`, with a token from `team-relay token issue <name>`.";
  throw new Refusal("UNAUTHENTICATED", message, { httpStatus: 401 });
}

/** With `routing.mode: "pair"`, a new task passes only between a listed pair or members of one room. */
export async function checkRoute(
  db: Transaction,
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

function forbidden(message: string): Refusal {
  return new Refusal("PERMISSION_DENIED", message, { httpStatus: 403 });
}
