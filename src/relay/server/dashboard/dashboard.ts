import type { FastifyInstance } from "fastify";
import { z } from "zod";
import { RelayError } from "../../../contract/errors.ts";
import { bearerOf, isSameToken } from "../../auth/tokens.ts";
import type { Relay } from "../../relay.ts";
import { pageAssets } from "./assets.ts";
import { browserHeaders, refuseForeignHost, refuseForeignOrigin } from "./browser-rules.ts";
import { serveData } from "./data.ts";
import { serveOverview } from "./overview.ts";
import { SignIn } from "./sign-in.ts";
import { type Machine, serveStart } from "./start.ts";

const Redemption = z.object({ code: z.string() });

/** The page, its sign-in, and its data. The page's own files hold no data, so they are open. */
export async function dashboard(
  app: FastifyInstance,
  { relay, token, machine }: { relay: Relay; token: string; machine: Machine },
): Promise<void> {
  const { home } = machine;
  const signIn = new SignIn(home, relay.clock);

  app.addHook("onRequest", async (request, reply) => {
    reply.headers(browserHeaders);
    refuseForeignHost(request);
  });

  for (const { url, type, content } of pageAssets()) {
    app.get(url, async (_, reply) => {
      const body = await content();
      return reply.type(type).send(body);
    });
  }

  app.post("/dashboard/codes", async (request) => {
    if (isSameToken(bearerOf(request) ?? "", token)) return { code: signIn.newCode() };
    throw new RelayError("UNAUTHORIZED", "Only the token in hub.json gets a sign-in code.");
  });

  app.post("/dashboard/sign-in", async (request, reply) => {
    refuseForeignOrigin(request);
    return { secret: signIn.redeem(Redemption.parse(request.body).code, reply) };
  });

  await app.register(
    async (signedIn) => {
      signedIn.addHook("onRequest", async (request) => {
        refuseForeignOrigin(request);
        signIn.admit(request);
      });
      serveData(signedIn, relay, home);
      serveOverview(signedIn, relay);
      serveStart(signedIn, relay, machine);
    },
    { prefix: "/dashboard" },
  );
}
