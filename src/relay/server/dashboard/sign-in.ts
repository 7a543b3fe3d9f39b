import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fastifyCookie, Signer } from "@fastify/cookie";
import type { FastifyReply, FastifyRequest } from "fastify";
import writeFileAtomic from "write-file-atomic";
import type { Clock } from "../../../contract/clock.ts";
import { SECRET_HEADER } from "../../../contract/dashboard.ts";
import { RelayError } from "../../../contract/errors.ts";
import type { Home } from "../../../contract/home.ts";
import { digestOf, isSameToken, newToken } from "../../auth/tokens.ts";

const CODE_MS = 5 * 60_000;
const COOKIE_MS = 7 * 24 * 60 * 60_000;
const SHORTEST_KEY = 32;

/**
 * Trades a one-time code for a signed cookie and a secret. A browser gives the cookie to every port of the host, so each
 * request also needs the secret, which the page keeps in its origin's storage. The key is a file, so both outlive the hub.
 */
export class SignIn {
  readonly #clock: Clock;
  readonly #keyFile: string;
  readonly #cookieName: string;
  readonly #expiryOfCode = new Map<string, number>();
  #signer: Signer | undefined;

  constructor(home: Home, clock: Clock) {
    this.#clock = clock;
    this.#keyFile = join(home.root, "dashboard.key");
    // Cookies are shared among the ports of a host, and two hubs must not overwrite each other's.
    this.#cookieName = `team-relay-${digestOf(home.root).slice(0, 8)}`;
  }

  newCode(): string {
    const now = this.#clock.now();
    for (const [digest, expiry] of this.#expiryOfCode) if (expiry <= now) this.#expiryOfCode.delete(digest);
    const code = newToken();
    this.#expiryOfCode.set(digestOf(code), now + CODE_MS);
    return code;
  }

  /** Sets the cookie, and returns the secret. */
  redeem(code: string, reply: FastifyReply): string {
    const now = this.#clock.now();
    const expiry = this.#expiryOfCode.get(digestOf(code)) ?? 0;
    this.#expiryOfCode.delete(digestOf(code));
    if (expiry <= now) {
      const message = "This link has been used or has expired. Run `team-relay dashboard` for a new one.";
      throw new RelayError("UNAUTHORIZED", message);
    }
    const value = this.#loadSigner().sign(String(now + COOKIE_MS));
    const options = {
      httpOnly: true,
      sameSite: "strict",
      path: "/dashboard",
      maxAge: COOKIE_MS / 1000,
    } as const;
    reply.header("set-cookie", fastifyCookie.serialize(this.#cookieName, value, options));
    return this.#secretFor(value, reply.request);
  }

  admit(request: FastifyRequest): void {
    const { headers, query } = request;
    const cookie = fastifyCookie.parse(headers.cookie ?? "")[this.#cookieName] ?? "";
    const expiry = cookie ? Number(this.#loadSigner().unsign(cookie).value) : 0;
    // An EventSource can send no header.
    const secret = String(headers[SECRET_HEADER] ?? (query as { secret?: unknown }).secret);
    if (expiry > this.#clock.now() && isSameToken(secret, this.#secretFor(cookie, request))) return;
    throw new RelayError("UNAUTHORIZED", "Run `team-relay dashboard` and open the link that it prints.");
  }

  /** A server that takes the hub's port can read the page's storage. The hub is then on another, where that is no use. */
  #secretFor(cookie: string, { socket }: FastifyRequest): string {
    return digestOf(this.#loadSigner().sign(`secret for ${cookie} at ${socket.localPort}`));
  }

  #loadSigner(): Signer {
    this.#signer ??= new Signer(readKey(this.#keyFile) ?? createKey(this.#keyFile));
    return this.#signer;
  }
}

function readKey(file: string): string | undefined {
  try {
    const key = readFileSync(file, "utf8");
    return key.length >= SHORTEST_KEY ? key : undefined;
  } catch {
    return undefined;
  }
}

function createKey(file: string): string {
  const key = newToken();
  writeFileAtomic.sync(file, key, { mode: 0o600 });
  return key;
}
