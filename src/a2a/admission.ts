import type { FastifyRequest } from "fastify";
import type { HubSettings } from "../contract/settings/schema.ts";
import { holderOf, OWNER } from "../relay/auth/callers.ts";
import { bearerOf, isSameToken } from "../relay/auth/tokens.ts";
import type { Db } from "../relay/store/store.ts";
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
export async function authenticate(request: FastifyRequest, ownersToken: string, db: Db): Promise<string> {
  const token = bearerOf(request);
  const caller = token && (isSameToken(token, ownersToken) ? OWNER : await holderOf(db, token));
  if (caller) return caller;
  const message = "Send `Authorization: Bearer <token>`, with a token from `team-relay token issue <name>`.";
  throw new Refusal("UNAUTHENTICATED", message, { httpStatus: 401 });
}

function forbidden(message: string): Refusal {
  return new Refusal("PERMISSION_DENIED", message, { httpStatus: 403 });
}
