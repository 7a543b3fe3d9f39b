import type { FastifyReply, FastifyRequest } from "fastify";
import { z } from "zod";
import { isRecord } from "../contract/records.ts";
import { oneLine } from "../contract/text.ts";
import type { Log } from "../relay/engine/engine.ts";
import { readBody } from "./body.ts";
import { type Admitted, callOf, type Methods, namedVersion, type Version } from "./call.ts";
import { asRefusal, jsonRpcErrorOf, Refusal } from "./errors.ts";
import { mapFrames, sendFrames } from "./frames.ts";

const Id = z.union([z.string(), z.number(), z.null()]);
type Id = z.infer<typeof Id>;

const Envelope = z.object({
  jsonrpc: z.literal("2.0"),
  id: Id,
  method: z.string().min(1),
  params: z.unknown().optional(),
});

/** A family of method names. No two share a name, so a request that names no version is still understood. */
export interface Dialect {
  methods: Methods;
  /** The values of `A2A-Version` under which it is served. The first is the one that it speaks. */
  versions: readonly [Version, ...Version[]];
  /** How a stream's frames after the first are wrapped, if not as results. */
  notification?: string;
}

export async function serveJsonRpc(
  request: FastifyRequest,
  reply: FastifyReply,
  admitted: Admitted,
  dialects: readonly Dialect[],
): Promise<unknown> {
  let id: Id = null;
  try {
    const body = readBody(request);
    if (body === undefined) throw new Refusal("PARSE_ERROR", "The body is empty. Send a JSON-RPC request.");
    id = (isRecord(body) ? Id.safeParse(body.id).data : null) ?? null;
    const envelope = Envelope.safeParse(body).data;
    if (!envelope)
      throw new Refusal(
        "INVALID_REQUEST",
        'Send one object with jsonrpc: "2.0", an id, a method and its params.',
      );

    const version = namedVersion(request);
    const served = dialects.filter(({ versions }) => version === undefined || versions.includes(version));
    const dialect = served.find(({ methods }) => Object.hasOwn(methods, envelope.method));
    const method = dialect?.methods[envelope.method];
    if (!dialect || !method) {
      const names = served.flatMap(({ methods }) => Object.keys(methods)).join(", ");
      throw new Refusal(
        "METHOD_NOT_FOUND",
        `There is no method ${oneLine(envelope.method, 80)}. There are: ${names}.`,
      );
    }

    const outcome = await method(
      envelope.params ?? {},
      callOf(request, reply, admitted, version ?? dialect.versions[0]),
    );
    if ("result" in outcome) return reply.send({ jsonrpc: "2.0", id, result: outcome.result });
    let count = 0;
    return await sendFrames(
      reply,
      mapFrames(outcome.frames, ({ data }) =>
        count++ > 0 && dialect.notification
          ? { jsonrpc: "2.0", method: dialect.notification, params: data }
          : { jsonrpc: "2.0", id, result: data },
      ),
    );
  } catch (error) {
    return refuseJsonRpc(reply, error, request.log, id);
  }
}

export function refuseJsonRpc(reply: FastifyReply, error: unknown, log: Log, id: Id = null): FastifyReply {
  const refusal = asRefusal(error, log);
  return reply
    .code(refusal.details.httpStatus ?? 200)
    .send({ jsonrpc: "2.0", id, error: jsonRpcErrorOf(refusal) });
}
