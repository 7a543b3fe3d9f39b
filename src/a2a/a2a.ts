import { lookup } from "node:dns/promises";
import type { FastifyInstance, FastifyRequest } from "fastify";
import type { HubSettings } from "../contract/settings/schema.ts";
import { OWNER } from "../relay/auth/callers.ts";
import type { Services } from "../relay/services.ts";
import { authenticate, checkedBaseUrl } from "./admission.ts";
import type { Admitted } from "./call.ts";
import { namedVersion } from "./call.ts";
import { agentCard, sendCard } from "./card.ts";
import { relayDialect } from "./compat/relay-dialect.ts";
import { legacyDialect } from "./compat/v0_3.ts";
import { Refusal } from "./errors.ts";
import { statechartMethods } from "./extension/methods.ts";
import { Feed } from "./feed.ts";
import { type Dialect, refuseJsonRpc, serveJsonRpc } from "./json-rpc.ts";
import { coreMethods } from "./methods.ts";
import { startPushDelivery } from "./push/delivery.ts";
import { createGuard, type Resolver } from "./push/guard.ts";
import { webhookMethods } from "./push/webhooks.ts";
import { REST_PREFIX, refuseRest, serveRest } from "./rest.ts";

export interface A2aOptions {
  relay: Services;
  /** The owner's. */
  token: string;
  settings: HubSettings;
  resolve?: Resolver;
}

const systemResolver: Resolver = async (hostname) =>
  (await lookup(hostname, { all: true })).map(({ address }) => address);

/** The Agent Card, JSON-RPC at /a2a and HTTP+JSON under /a2a/rest, over one table of methods. */
export async function a2a(
  app: FastifyInstance,
  { relay, token, settings, resolve = systemResolver }: A2aOptions,
): Promise<void> {
  if (!settings.a2a.enabled) return;
  const { engine, clock } = relay;
  const guard = createGuard(settings.a2a.webhookAllow, resolve, clock);
  const stopPushDelivery = await startPushDelivery(relay, guard);
  app.addHook("onClose", async () => stopPushDelivery());

  const core = {
    ...coreMethods({ relay, settings, guard }, new Feed(engine)),
    ...webhookMethods(engine, guard),
  };
  const extension = statechartMethods(engine);
  const dialects: Dialect[] = [
    { methods: core, versions: ["1.0"] },
    { methods: extension, versions: ["1.0", "0.3"] },
    legacyDialect(core),
    relayDialect(core),
  ];

  // Each binding words a bad body in its own way, so Fastify only collects the bytes.
  app.removeAllContentTypeParsers();
  app.addContentTypeParser("*", { parseAs: "buffer" }, (_, body, done) => done(null, body));
  app.setErrorHandler((error, request, reply) => {
    if (error instanceof Refusal && error.reason === "UNAUTHENTICATED")
      reply.header("www-authenticate", "Bearer");
    const isJsonRpc = request.method === "POST" && !request.url.startsWith(REST_PREFIX);
    return isJsonRpc ? refuseJsonRpc(reply, error, request.log) : refuseRest(request, reply, error);
  });

  // Before the body is read, so that a stranger cannot make the hub take in megabytes.
  app.decorateRequest("admitted");
  const onRequest = async (request: FastifyRequest): Promise<void> => {
    const baseUrl = checkedBaseUrl(request, settings.a2a);
    request.setDecorator<Admitted>("admitted", {
      baseUrl,
      caller: await authenticate(request, token, engine.store.db),
    });
  };
  const admitted = (request: FastifyRequest): Admitted => request.getDecorator("admitted");
  // Again after it, because a body may take any time to come, and a named token may be revoked meanwhile.
  const preHandler = async (request: FastifyRequest): Promise<void> => {
    if (admitted(request).caller !== OWNER) await onRequest(request);
  };
  const served = { onRequest, preHandler, sse: "manual" } as const;

  for (const [url, hooks] of [
    ["/.well-known/agent-card.json", {}],
    ["/a2a", { onRequest }],
    ["/a2a/agent-card", { onRequest }],
  ] as const) {
    app.get(url, hooks, (request, reply) =>
      sendCard(
        request,
        reply,
        agentCard(checkedBaseUrl(request, settings.a2a), namedVersion(request) ?? "0.3"),
      ),
    );
  }
  // Some clients join the card's URL and "/".
  for (const url of ["/a2a", "/a2a/"])
    app.post(url, served, (request, reply) => serveJsonRpc(request, reply, admitted(request), dialects));
  const methods = { ...core, ...extension };
  app.all(`${REST_PREFIX}*`, served, (request, reply) =>
    serveRest(request, reply, admitted(request), methods),
  );
}
