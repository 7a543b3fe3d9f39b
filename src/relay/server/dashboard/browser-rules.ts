import { isIP } from "node:net";
import type { FastifyRequest } from "fastify";
import { RelayError } from "../../../contract/errors.ts";

export const browserHeaders = {
  "content-security-policy": [
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self'",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",
  ].join("; "),
  "cache-control": "no-store",
  "cross-origin-opener-policy": "same-origin",
  "cross-origin-resource-policy": "same-origin",
  "referrer-policy": "same-origin",
  "x-content-type-options": "nosniff",
};

/** Any site can point its own name at this machine, and would then share an origin with the page. */
export function refuseForeignHost({ hostname }: FastifyRequest): void {
  if (hostname === "localhost" || isIP(hostname.replace(/^\[|\]$/g, ""))) return;
  throw new RelayError(
    "FORBIDDEN",
    "The dashboard answers only at localhost or an IP address. Run `team-relay dashboard` for its link.",
  );
}

/** SameSite is not enough: a page on another port of this machine counts as the same site. */
export function refuseForeignOrigin({ method, host, headers: { origin } }: FastifyRequest): void {
  if (origin === undefined ? method === "GET" : origin === `http://${host}`) return;
  throw new RelayError("FORBIDDEN", "Only the dashboard's own page may send this request.");
}
