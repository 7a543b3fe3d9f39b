import type { FastifyInstance } from "fastify";
import { z } from "zod";
import type { RunSummary } from "../../../contract/overview.ts";
import { RunLists } from "../../overview/run-lists.ts";
import type { Relay } from "../../relay.ts";
import { RunPaging } from "./queries.ts";
import { remoteRunsInNeed } from "./remote-runs.ts";

const LONGEST_SEARCH = 200;

const RunQuery = RunPaging.extend({
  project: z.string().optional(),
  search: z.string().max(LONGEST_SEARCH).optional(),
});

/** The lists of runs. */
export function serveOverview(app: FastifyInstance, relay: Relay): void {
  const lists = new RunLists(relay);
  app.addHook("onClose", async () => lists.stop());

  app.get("/runs", async ({ query }) => lists.page(RunQuery.parse(query)));
  app.get("/overview", async ({ query }) => {
    const wanted = RunQuery.parse(query);
    const overview = await lists.overview(wanted);
    return wanted.project || wanted.search ? overview : withRemote(overview);
  });
  app.get("/alerts", async () => withRemote(await lists.alerts()));

  async function withRemote<List extends { needingUser: RunSummary[] }>(list: List): Promise<List> {
    return { ...list, needingUser: [...list.needingUser, ...(await remoteRunsInNeed(relay))] };
  }
}
