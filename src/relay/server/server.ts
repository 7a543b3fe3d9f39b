import { fastifySSE } from "@fastify/sse";
import Fastify, {
  type FastifyBaseLogger,
  type FastifyInstance,
  type FastifyReply,
  LogController,
} from "fastify";
import { ZodError, z } from "zod";
import { errorCatalogue, RelayError } from "../../contract/errors.ts";
import { limits } from "../../contract/limits.ts";
import { version } from "../../contract/version.ts";
import { type ApiOptions, api } from "./api.ts";

export async function createServer(options: ApiOptions, log: FastifyBaseLogger): Promise<FastifyInstance> {
  const app = Fastify({
    loggerInstance: log,
    logController: new LogController({ disableRequestLogging: true }),
    bodyLimit: limits.bodyBytes,
    // Streams never end by themselves.
    forceCloseConnections: true,
    return503OnClosing: false,
  });
  await app.register(fastifySSE);

  app.setErrorHandler((error, request, reply) => {
    const refusal = asRefusal(error);
    if (refusal.code === "INTERNAL") request.log.error({ err: error }, "A request failed");
    return refuse(reply, refusal);
  });
  app.setNotFoundHandler(({ method }, reply) =>
    refuse(reply, new RelayError("NOT_FOUND", `There is no such ${method} route.`)),
  );

  app.get("/health", async () => ({ status: "ok", version }));
  app.get("/ready", async () => {
    await options.relay.engine.store.db.host.findFirst();
    return { status: "ready" };
  });
  await app.register(api, { prefix: "/api", ...options });
  return app;
}

function refuse(reply: FastifyReply, { code, message }: RelayError): FastifyReply {
  return reply.code(errorCatalogue[code].status).send({ error: { code, message } });
}

/** Only what was written for a caller reaches one. The rest goes to the log. */
function asRefusal(error: unknown): RelayError {
  if (error instanceof RelayError) return error;
  if (error instanceof ZodError) return new RelayError("INVALID_INPUT", z.prettifyError(error));
  const { statusCode = 500, message = "" } = error as { statusCode?: number; message?: string };
  if (statusCode === 413)
    return new RelayError("LIMIT_EXCEEDED", `The request is larger than ${limits.bodyBytes / 2 ** 20} MiB.`);
  if (statusCode < 500) return new RelayError("INVALID_INPUT", message);
  return new RelayError(
    "INTERNAL",
    "The hub hit an unexpected error. logs/hub.log in its home has the details.",
  );
}
