import assert from "node:assert/strict";
import { once } from "node:events";
import { parseAddress } from "../../src/cluster/address.ts";
import { jobOptions } from "../../src/cluster/client.ts";
import { openDatabase, Queue, queueOf } from "../../src/cluster/database.ts";
import { unstartedStatus } from "../../src/cluster/job-status.ts";
import { Messages } from "../../src/cluster/messages.ts";
import { Intake } from "../../src/cluster/worker/intake.ts";
import { type Job, newRemoteRunId } from "../../src/contract/cluster.ts";
import { version } from "../../src/contract/version.ts";
import { openCluster } from "../../tests/rig/cluster/cluster.ts";
import { type Postgres, query, startPostgres } from "../../tests/rig/cluster/postgres.ts";
import type { Finding, Row } from "../row.ts";
import { interleave, timed } from "../sampling.ts";
import type { Scope } from "../stage/scope.ts";
import { until } from "../stage/waiting.ts";

const WORKERS = 100;
const LOCK_MS = 30_000;
const BATCH = 500;

const job: Job = {
  repository: "example.com/acme/shop",
  commit: "a".repeat(40),
  task: "Make the median right for a list of even length, and add a test. ".repeat(5),
  workflow: {
    name: "solo",
    text: "stages:\n  implementing: { kind: implement }\n  checking: { kind: check }\n",
  },
  land: "branch",
};

type Calls = Record<"submitting a run" | "listing 50 runs" | "listing the workers", () => Promise<unknown>>;

/** Through a real hub, on a real PostgreSQL. */
export const clusterBacklog: Row = async ({ scope, samples = 101 }) => {
  const postgres = await startPostgres(["max_connections=1200"]);
  scope.defer(postgres.remove);
  const [small, large] = [await backlogOf(scope, postgres, 1000), await backlogOf(scope, postgres, 10_000)];

  const findings: Finding[] = [];
  for (const name of Object.keys(small) as (keyof Calls)[]) {
    const arms = { baseline: () => timed(small[name]), samples: () => timed(large[name]) };
    await interleave(10, arms);
    findings.push({
      what: `${name} with 10,000 queued on ${WORKERS} workers, against 1,000`,
      unit: "ms",
      ...(await interleave(samples, arms)),
      target: { on: "ratio", atMost: 2 },
    });
  }
  return findings;
};

async function backlogOf(scope: Scope, postgres: Postgres, queued: number): Promise<Calls> {
  const { url, hub, close } = await openCluster(postgres);
  scope.defer(close);
  const pool = await openDatabase(parseAddress(url), 0);
  const queue = new Queue<Job>(queueOf(job.repository), { connection: pool });
  for (let left = queued + WORKERS; left > 0; left -= BATCH) {
    const next = () => ({ name: "run", data: job, opts: { ...jobOptions, jobId: newRemoteRunId() } });
    await queue.addBulk(Array.from({ length: Math.min(left, BATCH) }, next));
  }
  await queue.close();
  await pool.end();
  for (let index = 0; index < WORKERS; index++) await simulateWorker(scope, url, `worker-${index}`);
  const active = "SELECT FROM bullmq.job WHERE state = 'active'";
  await until("each worker to have a run", async () => (await query(url, active)).length === WORKERS);
  // As autovacuum would have done while such a backlog grew.
  await query(url, "VACUUM ANALYZE");

  return {
    "submitting a run": () => hub.call("cluster_submit", { runId: newRemoteRunId(), job }),
    async "listing 50 runs"() {
      const { runs, total } = await hub.call("run_list", { detail: true });
      assert.ok(runs.length === 50 && total >= queued + WORKERS);
    },
    "listing the workers": async () =>
      assert.equal((await hub.call("cluster_workers", {})).workers.length, WORKERS),
  };
}

/** It has a real worker's connections, lease and lock. It holds one job, reports a status every 10 s, and does no work. */
async function simulateWorker(scope: Scope, url: string, name: string): Promise<void> {
  const pool = await openDatabase(parseAddress(url), 2);
  const messages = new Messages(pool, LOCK_MS);
  const stopped = new AbortController();
  const intake = new Intake({
    ...{ pool, name, queue: queueOf(job.repository), lockMs: LOCK_MS },
    async process(queued) {
      const { id = "", timestamp } = queued;
      const timer = setInterval(async () => {
        await queued.updateProgress(unstartedStatus(id, job, timestamp, "It works."));
        await messages.announce(id);
      }, 10_000);
      await once(stopped.signal, "abort").finally(() => clearInterval(timer));
      return null;
    },
  });
  scope.defer(async () => {
    const closed = intake.worker.close();
    stopped.abort();
    await Promise.all([closed, messages.close()]);
    await pool.end();
  });
  await messages.reportLoad({
    name,
    version,
    repositories: [job.repository],
    concurrency: 1,
    running: 1,
    held: 0,
  });
  await intake.allow(1);
}
