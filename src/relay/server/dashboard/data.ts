import type { FastifyInstance } from "fastify";
import { z } from "zod";
import { type PageOperation, pageOperations } from "../../../contract/dashboard.ts";
import { RelayError } from "../../../contract/errors.ts";
import type { Home } from "../../../contract/home.ts";
import { chartOf } from "../../engine/snapshots.ts";
import type { Relay } from "../../relay.ts";
import { readRun } from "../../runs/actors.ts";
import { changeFeed } from "../changes.ts";
import { serveChange } from "./change.ts";
import { outlineOf } from "./outline.ts";
import { Position } from "./queries.ts";
import { serveCluster } from "./remote-runs.ts";
import { viewPastRun, viewRun } from "./run-view.ts";
import { viewTask } from "./task-view.ts";

const Arguments = z.record(z.string(), z.unknown());

interface OfRun {
  Params: { runId: string };
}

/** What a signed-in page reads and does. */
export function serveData(app: FastifyInstance, relay: Relay, home: Home): void {
  const { engine } = relay;

  serveCluster(app, relay);

  app.get("/session", async () => ({}));

  app.get("/changes", { sse: "only" }, changeFeed(relay.engine, relay.liveWork, relay.cluster));

  app.get<{ Params: { taskId: string } }>("/tasks/:taskId", ({ params }) => viewTask(relay, params.taskId));

  app.get<OfRun>("/runs/:runId", async ({ params, query }) => {
    const { at } = Position.parse(query);
    return at === undefined ? viewRun(relay, params.runId) : viewPastRun(engine, params.runId, at);
  });

  app.get<OfRun>("/runs/:runId/chart", async ({ params }) => {
    const { context } = await readRun(engine, params.runId);
    return outlineOf(chartOf(engine.charts, "run", context));
  });

  serveChange(app, relay, home);

  app.post<{ Params: { operation: PageOperation } }>("/call/:operation", async ({ params, body }) => {
    if (!pageOperations.includes(params.operation)) {
      throw new RelayError("FORBIDDEN", `The dashboard may call only ${pageOperations.join(", ")}.`);
    }
    return relay.call(params.operation, Arguments.parse(body) as never, { as: "person" });
  });
}
