import { Extensions } from "@a2a-js/sdk";
import type { FastifyReply, FastifyRequest } from "fastify";
import { Refusal } from "./errors.ts";
import type { Frame } from "./frames.ts";

export const STATECHART_EXTENSION = "urn:opencode-team-relay:statechart:v1";

export type Version = "1.0" | "0.3";

/** What a method knows of its request besides the parameters. It is the same on every binding. */
export interface Call {
  caller: string;
  baseUrl: string;
  version: Version;
  wantsStatechart: boolean;
  lastEventId: string | undefined;
  /** Calls back when the caller has hung up or has been answered. */
  onHangUp(callback: () => void): void;
}

export type Admitted = Pick<Call, "caller" | "baseUrl">;

export type Outcome = { result: object | null } | { frames: AsyncIterable<Frame> };

/** Takes the parameters as they came. A stream's refusals are thrown before its first frame. */
export type Method = (params: unknown, call: Call) => Promise<Outcome>;

export type Methods = Readonly<Record<string, Method>>;

/** The version that the request names, if it names one. A patch version makes no difference. */
export function namedVersion({ headers, query }: FastifyRequest): Version | undefined {
  const inQuery = Object.entries(query as object).find(([key]) => key.toLowerCase() === "a2a-version")?.[1];
  const named = String(headers["a2a-version"] || inQuery || "").trim();
  if (named === "") return undefined;
  const version = /^(1\.0|0\.3)(\.\d+)?$/.exec(named)?.[1];
  if (version) return version as Version;
  throw new Refusal(
    "VERSION_NOT_SUPPORTED",
    "That A2A-Version is not served. The relay speaks 1.0, and 0.3 over JSON-RPC.",
  );
}

export function callOf(
  request: FastifyRequest,
  reply: FastifyReply,
  admitted: Admitted,
  version: Version,
): Call {
  const asking = ["a2a-extensions", "x-a2a-extensions"].filter((header) =>
    Extensions.parseServiceParameter(request.headers[header]?.toString()).includes(STATECHART_EXTENSION),
  );
  for (const header of asking) reply.header(header, STATECHART_EXTENSION);
  return {
    ...admitted,
    version,
    wantsStatechart: asking.length > 0,
    lastEventId: request.headers["last-event-id"]?.toString() || undefined,
    onHangUp: (callback) => (reply.sse.isConnected ? reply.sse.onClose(callback) : callback()),
  };
}
