import type { FastifyInstance } from "fastify";
import { z } from "zod";
import { RelayError } from "../../contract/errors.ts";
import { HostIdentity } from "../../contract/host-events.ts";
import type { OperationName } from "../../contract/operations/index.ts";
import { Caller } from "../../contract/operations/operation.ts";
import { version } from "../../contract/version.ts";
import { bearerOf, isSameToken } from "../auth/tokens.ts";
import type { Relay } from "../relay.ts";
import { changeFeed } from "./changes.ts";
import { openEventStream } from "./event-stream.ts";

const CallBody = z.object({
  input: z.record(z.string(), z.unknown()).default({}),
  caller: Caller.default({ as: "person" }),
});

export interface ApiOptions {
  relay: Relay;
  token: string;
  stop(): void;
}

/** The owner's routes, for hosts and the command. */
export async function api(app: FastifyInstance, { relay, token, stop }: ApiOptions): Promise<void> {
  app.addHook("onRequest", async (request) => {
    if (isSameToken(bearerOf(request) ?? "", token)) return;
    throw new RelayError("UNAUTHORIZED", "Send the token in hub.json as `Authorization: Bearer <token>`.");
  });

  app.get("/ping", async () => ({ version }));

  app.post("/stop", { onResponse: async () => stop() }, async () => ({}));

  app.get("/effects", { sse: "only" }, async (request, reply) => {
    const identity = HostIdentity.parse(request.query);
    const stream = openEventStream(reply);
    const hangUp = await relay.hosts
      .connect(identity, (data) => stream.send({ event: "effect", data }))
      .catch((err: unknown) => {
        relay.log.error({ err }, "A host could not be registered");
        reply.raw.destroy();
      });
    stream.send({ event: "ready", data: {} });
    await stream.closed;
    hangUp?.();
  });

  app.get("/changes", { sse: "only" }, changeFeed(relay.engine, relay.liveWork, relay.cluster));

  app.post<{ Params: { operation: OperationName } }>("/:operation", async (request) => {
    const { input, caller } = CallBody.parse(request.body ?? {});
    return relay.call(request.params.operation, input, caller);
  });
}
