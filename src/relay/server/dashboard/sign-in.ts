import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fastifyCookie, Signer } from "@fastify/cookie";
import type { FastifyReply, FastifyRequest } from "fastify";
import writeFileAtomic from "write-file-atomic";
import type { Clock } from "../../../contract/clock.ts";
import { RelayError } from "../../../contract/errors.ts";
import type { Home } from "../../../contract/home.ts";
import { digestOf, newToken } from "../../auth/tokens.ts";

const CODE_MS = 5 * 60_000;
const COOKIE_MS = 7 * 24 * 60 * 60_000;
const SHORTEST_KEY = 32;

/** Trades one-time codes for signed cookies. The key is a file, so a cookie outlives the hub that made it. */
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

  redeem(code: string, reply: FastifyReply): void {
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
  }

  admit(request: FastifyRequest): void {
    const cookie = fastifyCookie.parse(request.headers.cookie ?? "")[this.#cookieName];
    const expiry = cookie ? Number(this.#loadSigner().unsign(cookie).value) : 0;
    if (expiry > this.#clock.now()) return;
    throw new RelayError("UNAUTHORIZED", "Run `team-relay dashboard` and open the link that it prints.");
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
