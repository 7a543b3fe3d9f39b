import type { FastifyInstance } from "fastify";
import { remoteRunId } from "../../../contract/cluster.ts";
import type { ClusterClient } from "../../../contract/cluster-client.ts";
import { type ClusterView, needsUser, type RunView } from "../../../contract/dashboard.ts";
import { RelayError } from "../../../contract/errors.ts";
import type { RunSummary } from "../../../contract/overview.ts";
import { reportSummary } from "../../../contract/report.ts";
import type { RunStatus } from "../../../contract/status.ts";
import { inlineQuotes, oneLine, titleOf } from "../../../contract/text.ts";
import { readWorkflow } from "../../../machines/workflow/read.ts";
import { chartOf } from "../../engine/snapshots.ts";
import type { Relay } from "../../relay.ts";
import { outlineOf } from "./outline.ts";
import { RunPaging } from "./queries.ts";

/** The cluster's page, and the answers of a run's routes for a remote run. Its journal stays on its worker. */
export function serveCluster(app: FastifyInstance, { cluster, engine }: Relay): void {
  async function answer(client: ClusterClient, runId: string, route: string): Promise<unknown> {
    if (route.endsWith("/chart")) {
      const { workflow } = readWorkflow({ ...(await client.workflowOf(runId)), path: runId });
      return outlineOf(chartOf(engine.charts, "run", { workflow }));
    }
    const status = await client.status(runId);
    const parts = status.detail?.reportParts;
    return {
      ...{
        status,
        summary: parts && reportSummary(parts),
        at: Date.parse(status.detail?.endedAt ?? "") || Date.now(),
      },
      ...{ seq: 0, latestSeq: 0, tracks: [], outcomes: {}, deliveries: [] },
      evidence: { reproduced: [], reviews: [], candidates: [] },
    } satisfies RunView;
  }

  app.addHook<{ Params: { runId?: string } }>("preHandler", async ({ params, routeOptions }, reply) => {
    const runId = remoteRunId(params.runId);
    const route = routeOptions.url ?? "";
    if (runId && /:runId(\/chart)?$/.test(route))
      return reply.send(await answer(await cluster.client(), runId, route));
  });

  app.get("/cluster", async ({ query }): Promise<ClusterView> => {
    if (!cluster.isJoined) return { workers: [], runs: [], total: 0 };
    const { offset, limit } = RunPaging.parse(query);
    const client = await cluster.client();
    const [workers, newest, total] = await Promise.all([
      client.workers(),
      client.newest({}, offset + limit),
      client.count({}),
    ]);
    const ids = newest.slice(offset).map(({ id }) => id);
    const runs = await client.statuses(ids);
    return {
      name: client.name,
      workers,
      total,
      runs: ids.flatMap((id) => runs.get(id) ?? []).map(summaryOf),
    };
  });
}

function summaryOf({
  runId,
  task,
  status,
  state,
  outcome,
  usage,
  remote,
}: RunStatus): ClusterView["runs"][number] {
  return { runId, task: titleOf(task, 200), status, state, outcome, usage, remote };
}

/** The cluster has only a short diff, which is part of the status. */
export function remotePatch({ runId, detail, remote }: RunStatus): Buffer {
  if (detail?.changes?.diff !== undefined) return Buffer.from(detail.changes.diff);
  const where = remote?.published ? `on the branch ${remote.published.branch}` : "on its worker";
  throw new RelayError("NOT_FOUND", `The diff of ${runId} is too long for the cluster. It is ${where}.`);
}

/** The remote runs that wait for a user. None while the cluster cannot be reached, which its own page says. */
export async function remoteRunsInNeed({ cluster }: Relay): Promise<RunSummary[]> {
  if (!cluster.isJoined) return [];
  const blocked = await cluster
    .client()
    .then((client) => client.blocked())
    .catch(() => []);
  return blocked.flatMap((run) => {
    const { workflow, stages, attentionItems, detail } = run;
    const item = attentionItems.find(needsUser);
    if (!item || !detail) return [];
    const need = oneLine(inlineQuotes(item.reason), 300);
    const startedAt = Date.parse(detail.startedAt);
    return {
      ...summaryOf(run),
      workflow,
      stages,
      need,
      startedAt,
      project: detail.project,
      waived: false,
      hasPullRequest: false,
    };
  });
}
