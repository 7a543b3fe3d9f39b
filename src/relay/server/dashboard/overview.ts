import type { FastifyInstance } from "fastify";
import { z } from "zod";
import { RunLists } from "../../overview/run-lists.ts";
import type { Services } from "../../services.ts";

const LONGEST_SEARCH = 200;

const whole = z.coerce.number().int().min(0);
const RunQuery = z.object({
  offset: whole.default(0),
  limit: whole.max(200).default(25),
  project: z.string().optional(),
  search: z.string().max(LONGEST_SEARCH).optional(),
});

/** The lists of runs. */
export function serveOverview(app: FastifyInstance, services: Services): void {
  const lists = new RunLists(services);
  app.addHook("onClose", async () => lists.stop());

  app.get("/runs", async ({ query }) => lists.page(RunQuery.parse(query)));
  app.get("/overview", async ({ query }) => lists.overview(RunQuery.parse(query)));
  app.get("/alerts", () => lists.alerts());
}
