import { setTimeout as delay } from "node:timers/promises";
import { request } from "@octokit/request";
import { LRUCache } from "lru-cache";
import { z } from "zod";
import { messageOf, RelayError } from "../../contract/errors.ts";
import { duration, oneLine } from "../../contract/text.ts";
import { howToSignIn, type Server } from "./servers.ts";

const TIMEOUT_MS = 60_000;
const MAX_REDIRECTS = 5;
const MAX_PAGES = 20;
const MAX_ATTEMPTS = 3;
/** A request waits this long for a rate limit to end. Past that it fails, and its caller may come back. */
const LONGEST_WAIT_MS = 20_000;
/** GitHub asks for this much after a refusal that names no time. */
const DEFAULT_WAIT_MS = 60_000;
const KEPT_LOG_CHARACTERS = 500_000;

type Parameters = Record<string, unknown>;
type Answer = { data: unknown; headers: Record<string, string | number | undefined> };

/** `status` is 0 if the forge did not answer, and 429 for any rate limit. */
export class ForgeError extends RelayError {
  readonly status: number;

  constructor(status: number, message: string) {
    super("FORGE_FAILED", message);
    this.status = status;
  }
}

/** A handler for `catch` that turns these statuses into `undefined`, and throws any other error again. */
export function unless(...statuses: number[]): (error: unknown) => undefined {
  return (error) => {
    if (error instanceof ForgeError && statuses.includes(error.status)) return undefined;
    throw error;
  };
}

/** One forge's REST API with one token. Reading is conditional, and no request is made during a rate limit. */
export class Api {
  readonly #server: Server;
  readonly #request: typeof request;
  readonly #answers = new LRUCache<string, Answer>({ max: 300 });
  #limitedUntil = 0;
  #pollIntervalMs = 0;

  constructor(server: Server) {
    this.#server = server;
    this.#request = request.defaults({
      baseUrl: server.api,
      headers: { "user-agent": "opencode-team-relay", accept: "application/vnd.github+json" },
      // Octokit would warn on the console, which is the TUI's.
      request: {
        fetch: (url: string, init: RequestInit) => fetchFrom(server, url, init),
        log: { warn() {} },
      },
    });
  }

  /** How long the forge asks us to wait before the next poll. */
  get waitMs(): number {
    return Math.max(this.#limitedUntil - Date.now(), this.#pollIntervalMs);
  }

  async get<Shape>(path: string, parameters: Parameters, schema: z.ZodType<Shape>): Promise<Shape> {
    return this.#parse(path, schema, await this.#read(path, parameters));
  }

  /** The items of all pages. */
  async list<Item>(path: string, parameters: Parameters, schema: z.ZodType<Item[]>): Promise<Item[]> {
    const items: Item[] = [];
    for (let page = 1; page <= MAX_PAGES; page += 1) {
      const answer = await this.#read(path, { ...parameters, page });
      const found = this.#parse(path, schema, answer);
      items.push(...found);
      // A full page stays unmodified when a next one begins, and Gitea links only some lists.
      const mayGoOn = found.length === (parameters.per_page ?? parameters.limit);
      if (!mayGoOn && !String(answer.headers.link).includes('rel="next"')) break;
    }
    return items;
  }

  async post<Shape>(path: string, parameters: Parameters, schema: z.ZodType<Shape>): Promise<Shape> {
    return this.#parse(path, schema, await this.#send(`POST ${path}`, parameters));
  }

  /** The end of a text that may have any length. */
  async tail(path: string, parameters: Parameters): Promise<string> {
    const { data } = await this.#send(`GET ${path}`, {
      ...parameters,
      request: { parseSuccessResponseBody: false },
    });
    let text = "";
    if (data instanceof ReadableStream)
      for await (const part of data.pipeThrough(new TextDecoderStream()))
        text = (text + part).slice(-KEPT_LOG_CHARACTERS);
    return text;
  }

  async #read(path: string, parameters: Parameters): Promise<Answer> {
    const key = JSON.stringify([path, parameters]);
    const known = this.#answers.get(key);
    const headers = known && { "if-none-match": known.headers.etag };
    const answer = await this.#send(`GET ${path}`, { ...parameters, headers }, known);
    if (answer.headers.etag) this.#answers.set(key, answer);
    return answer;
  }

  async #send(route: string, parameters: Parameters, ifUnmodified?: Answer): Promise<Answer> {
    for (let attempt = 1; ; attempt += 1) {
      const waitMs = this.#limitedUntil - Date.now();
      if (waitMs > LONGEST_WAIT_MS || attempt > MAX_ATTEMPTS)
        throw new ForgeError(429, `${this.#server.url} limits requests. Try again in ${duration(waitMs)}.`);
      if (waitMs > 0) await delay(waitMs);
      try {
        const answer: Answer = await this.#request(route, parameters);
        this.#noteLimits(answer.headers);
        return answer;
      } catch (error) {
        const { status = 0, headers = {} } =
          (error as { response?: Answer & { status: number } }).response ?? {};
        const isLimited =
          status === 429 ||
          (status === 403 && ("retry-after" in headers || /rate limit/i.test(messageOf(error))));
        this.#noteLimits(headers, isLimited);
        if (status === 304 && ifUnmodified) return ifUnmodified;
        if (!isLimited) throw this.#refusal(status, error);
      }
    }
  }

  #noteLimits(headers: Answer["headers"], isRefused = false): void {
    const { "retry-after": retry, "x-ratelimit-remaining": remaining, "x-ratelimit-reset": reset } = headers;
    // The forge's times are by its own clock.
    const now = Date.parse(String(headers.date)) || Date.now();
    const named = [
      Number(retry) * 1000,
      Date.parse(String(retry)) - now,
      Number(remaining) === 0 ? Number(reset) * 1000 - now : Number.NaN,
    ].find(Number.isFinite);
    const waitMs = named ?? (isRefused ? DEFAULT_WAIT_MS : 0);
    this.#limitedUntil = Math.max(this.#limitedUntil, Date.now() + waitMs);
    this.#pollIntervalMs = Number(headers["x-poll-interval"]) * 1000 || this.#pollIntervalMs;
  }

  /** It keeps no cause, which would hold the request. */
  #refusal(status: number, error: unknown): ForgeError {
    const { url, token } = this.#server;
    const said = oneLine(token ? messageOf(error).replaceAll(token, "[masked]") : messageOf(error), 400);
    if (status === 0) return new ForgeError(status, `${url} did not answer (${said}). Try again later.`);
    const advice = [401, 403, 404].includes(status)
      ? `${howToSignIn(this.#server)}, with access to that repository.`
      : "Try again later.";
    return new ForgeError(status, `${url} answered ${status} (${said}). ${advice}`);
  }

  #parse<Shape>(path: string, schema: z.ZodType<Shape>, { data }: Answer): Shape {
    const parsed = schema.safeParse(data);
    if (parsed.success) return parsed.data;
    const issue = oneLine(z.prettifyError(parsed.error), 200);
    throw new ForgeError(
      502,
      `${this.#server.api} answered ${path} in an unknown form (${issue}). Check that address.`,
    );
  }
}

/** Follows redirects by itself, so that the token is dropped for good at the first that leaves the API's origin. */
async function fetchFrom({ api, token }: Server, first: string, init: RequestInit): Promise<Response> {
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  let url = new URL(first);
  let isSameOrigin = true;
  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects += 1) {
    isSameOrigin &&= url.origin === new URL(api).origin;
    const headers = new Headers(init.headers);
    if (isSameOrigin && token) headers.set("authorization", `token ${token}`);
    if (!isSameOrigin && init.method !== "GET") throw new Error(`it redirects to ${url.origin}`);
    const response = await fetch(url, { ...init, headers, signal, redirect: "manual" });
    const location = response.headers.get("location");
    if (!location || ![301, 302, 303, 307, 308].includes(response.status)) return response;
    await response.body?.cancel();
    url = new URL(location, url);
    if (!["https:", new URL(api).protocol].includes(url.protocol))
      throw new Error(`it redirects to ${url.protocol}`);
  }
  throw new Error("it redirects again and again");
}
