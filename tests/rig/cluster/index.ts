import { afterAll, beforeAll, beforeEach, onTestFailed, onTestFinished } from "vitest";
import { runProgram } from "../../../src/cli/program.ts";
import { isOver } from "../../../src/contract/status.ts";
import { recorder } from "../../cli/doubles.ts";
import { eventually } from "../eventually.ts";
import { openCluster } from "./cluster.ts";
import { hasPostgres, type Postgres, startPostgres } from "./postgres.ts";

/** Shares one PostgreSQL among a file's tests. Where it is not installed, they are skipped. */
export function usePostgres() {
  let postgres: Postgres;
  beforeAll(async () => {
    if (hasPostgres) postgres = await startPostgres();
  });
  beforeEach(async ({ skip }) => {
    skip(!hasPostgres, "PostgreSQL is not installed, so the cluster cannot be tested");
    await postgres.start();
  });
  afterAll(() => postgres?.remove());
  return () => postgres;
}

/** A cluster with the waits and the command that tests need. */
export async function testCluster(postgres: Postgres) {
  const cluster = await openCluster(postgres);
  const { hub, env, project } = cluster;
  const status = (runId: string) => hub.call("team_status", { runId, detail: true });
  const when = (runId: string, test: (run) => unknown) =>
    eventually(
      async () => {
        const run = await status(runId);
        if (!test(run)) throw new Error(`It is ${run.status}: ${run.nextStep}`);
        return run;
      },
      { what: `${runId} to be ${test}`, timeout: Number(process.env.TEST_PATIENCE_MS ?? 150_000) },
    );
  return Object.assign(cluster, {
    status,
    when,
    ended: (runId: string) => when(runId, isOver),
    /** How often each `team/*` branch of the remote was written. */
    branches() {
      const inRemote = (...args) =>
        cluster
          .git("-C", cluster.remote, ...args)
          .split("\n")
          .filter(Boolean);
      const names = inRemote("branch", "--list", "--format=%(refname:short)", "team/*");
      return Object.fromEntries(names.map((name) => [name, inRemote("reflog", name).length]));
    },
    async cli(args: string[], variables = {}) {
      const [out, err] = [recorder(), recorder()];
      const code = await runProgram(args, { env: { ...env, ...variables }, cwd: project, out, err });
      return { code, stdout: out.written(), stderr: err.written() };
    },
  });
}

/** The same for one test. If that fails, it prints what the workers said. */
export async function clusterForTest(postgres: Postgres) {
  const cluster = await testCluster(postgres);
  const { startWorker } = cluster;
  const started = [];
  onTestFinished(cluster.close);
  onTestFailed(() => console.error(started.map((worker) => worker.output()).join("\n")));
  cluster.startWorker = async (...args) => {
    const worker = await startWorker(...args);
    started.push(worker);
    return worker;
  };
  return cluster;
}

/** A model's reply that waits for `open`. */
export function held<Reply>() {
  let open: (reply?: Reply) => void;
  const reply = new Promise<Reply>((resolve) => {
    open = resolve;
  });
  return { reply, open };
}
