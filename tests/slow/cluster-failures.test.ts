import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { mockGitHub } from "../host/forge/github.ts";
import { signs } from "../rig/cluster/cluster.ts";
import { clusterForTest, held, usePostgres } from "../rig/cluster/index.ts";
import { PASSWORD, query } from "../rig/cluster/postgres.ts";
import { eventually } from "../rig/eventually.ts";

// PostgreSQL, git, the hubs, the checks and the workers' processes are real. Only OpenCode and the model are a script.
const postgres = usePostgres();

const patient = { timeout: 400_000 };
const never = new Promise<never>(() => {});

/** The worker that wrote the run's file on its branch. */
const authorOf = (cluster, { runId, remote }) =>
  cluster.git("-C", cluster.remote, "show", `${remote.published.branch}:signed.txt`).replace(`${runId} `, "");

test(
  "30 runs on three workers each end exactly once, through a kill, a freeze and a crash of PostgreSQL",
  patient,
  async () => {
    const cluster = await clusterForTest(postgres());
    const flags = { concurrency: 2, lock: 10 };
    const [ada, bob, cy] = await Promise.all(
      ["ada", "bob", "cy"].map((name) => cluster.startWorker(name, flags)),
    );
    const openTurn = (name) =>
      eventually(() => cluster.turns.find(({ worker, ended }) => worker === name && !ended), patient);
    // Until the faults are past, no turn ends on a worker that is to be hit. So each fault hits work in flight.
    const restarted = held();
    let stuck = ["ada", "bob"];
    cluster.model = async (turn) => {
      if (stuck.includes(turn.worker)) await never;
      if (stuck.length === 0) await restarted.reply;
      return signs(turn);
    };
    const runIds = await cluster.submit(...Array.from({ length: 30 }, (_, index) => `Write file ${index}`));

    const [killed, frozen] = [await openTurn("ada"), await openTurn("bob")];
    await cluster.cli(["intervene", killed.runId, "amend", "--note", "Make it green."]);
    ada.child.kill("SIGKILL");
    bob.child.kill("SIGSTOP");
    const state = async ({ runId }) =>
      (await query(cluster.url, "SELECT stalled_count FROM bullmq.job WHERE id = $1", [runId]))[0]
        .stalled_count;
    await eventually(async () => (await state(frozen)) > 0 && (await state(killed)) > 0, patient);
    stuck = [];
    bob.child.kill("SIGCONT");
    // Nobody answers this turn, so only the loss of the lock can end it.
    await eventually(() => frozen.ended === "dropped", patient);
    const back = await cluster.startWorker("ada", flags);

    await Promise.all(["ada", "bob", "cy"].map(openTurn));
    await postgres().crash();
    restarted.open();
    await postgres().start();

    const runs = [];
    for (const runId of runIds) runs.push(await cluster.ended(runId));
    expect(runs.map(({ outcome, checks }) => [outcome, checks[0]?.status])).toEqual(
      runIds.map(() => ["on_branch", "passed"]),
    );
    expect(cluster.branches()).toEqual(
      Object.fromEntries(runs.map(({ remote }) => [remote.published.branch, 1])),
    );
    expect(runs.map((run) => authorOf(cluster, run))).toEqual(runs.map(({ remote }) => remote.worker));
    expect(new Set(runs.map(({ remote }) => remote.worker))).toEqual(new Set(["ada", "bob", "cy"]));
    expect((await cluster.status(killed.runId)).amendments).toEqual(["Make it green."]);
    expect(await cluster.hub.call("run_list", { open: true })).toMatchObject({ total: 0 });
    expect([ada, bob, cy, back].map(({ output }) => output()).join("")).not.toContain(PASSWORD);
  },
);

test(
  "whichever of two workers pushes first, the run has its result alone, and one pull request",
  patient,
  async () => {
    const cluster = await clusterForTest(postgres());
    cluster.git("remote", "remove", "origin");
    const github = await mockGitHub({ top: cluster.root, env: { ...cluster.env }, git: cluster.git });
    cluster.remote = github.bare;
    github.git("config", "core.logAllRefUpdates", "always");
    mkdirSync(join(github.bare, "hooks"));
    const url = `${github.url}/acme/app.git`;
    const env = {
      ...{ GITHUB_SERVER_URL: github.url, GITHUB_TOKEN: github.token },
      ...{ GIT_CONFIG_COUNT: "1", GIT_CONFIG_KEY_0: `url.${github.bare}.insteadOf`, GIT_CONFIG_VALUE_0: url },
    };
    const flags = { lock: 6, repo: [url], env };
    async function submit(task) {
      const { stdout } = await cluster.cli(["queue", "add", "--remote", "--land", "pr", "--json", task]);
      return JSON.parse(stdout).added[0].runId;
    }
    const file = (name) => join(cluster.root, name);
    // The first push after a hook is armed waits in it.
    for (const hook of ["pre-receive", "post-receive"]) {
      const script = `#!/bin/sh
mv ${file(`${hook}.armed`)} ${file(`${hook}.reached`)} 2>/dev/null || exit 0
while [ -e ${file(`${hook}.reached`)} ] && [ ! -e ${file(`${hook}.open`)} ]; do sleep 0.1; done
`;
      writeFileSync(join(cluster.remote, "hooks", hook), script, { mode: 0o755 });
    }
    const ada = await cluster.startWorker("ada", flags);

    writeFileSync(file("pre-receive.armed"), "");
    const overtaken = await submit("Close #7");
    await eventually(() => existsSync(file("pre-receive.reached")), patient);
    ada.child.kill("SIGSTOP");
    const bob = await cluster.startWorker("bob", flags);
    const second = await cluster.ended(overtaken);
    writeFileSync(file("pre-receive.open"), "");

    writeFileSync(file("post-receive.armed"), "");
    const orphaned = await submit("Die after the push");
    await eventually(() => existsSync(file("post-receive.reached")), patient);
    bob.child.kill("SIGKILL");
    writeFileSync(file("post-receive.open"), "");
    ada.child.kill("SIGCONT");
    const first = await cluster.ended(orphaned);

    expect(await cluster.status(overtaken)).toEqual(second);
    expect([second, first].map((run) => [run.remote.worker, authorOf(cluster, run)])).toEqual([
      ["bob", "bob"],
      ["bob", "bob"],
    ]);
    expect(Object.values(cluster.branches())).toEqual([1, 1]);
    expect(github.pulls.map(({ branch, base, html_url }) => [branch, base, html_url])).toEqual(
      [second, first].map(({ detail }) => [detail.branch, "main", detail.landing.pushed.pullRequest.url]),
    );
    expect(github.pulls[1].body).toContain("test ! -e broken: passed");
    expect(first.detail.report).toContain(github.pulls[1].html_url);
    expect(github.git("log", "-1", "--format=%s", second.detail.branch)).toBe("Close #\u200b7");
    expect(cluster.turns.filter(({ runId }) => runId === orphaned)).toHaveLength(1);
    expect(ada.output()).toContain(`${orphaned} is over: on_branch`);
  },
);

test(
  "without PostgreSQL a submission fails, and a run stops spending when its lock runs out, to go on later",
  patient,
  async () => {
    const cluster = await clusterForTest(postgres());
    const worker = await cluster.startWorker("ada", { lock: 6 });
    cluster.model = () => never;
    const [runId] = await cluster.submit("Outlast the database");
    const turn = await eventually(() => cluster.turns[0], patient);

    await postgres().crash();
    const refused = await cluster.cli(["run", "--remote", "One more"]);
    expect(refused).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/127\.0\.0\.1:\d+.*ECONNREFUSED/),
    });
    expect(await cluster.cli(["runs"])).toMatchObject({
      code: 0,
      stderr: expect.stringContaining("Only this machine's"),
    });
    await eventually(() => turn.ended === "dropped", patient);

    cluster.model = signs;
    await postgres().start();
    expect(await cluster.ended(runId)).toMatchObject({ outcome: "on_branch" });
    expect(await cluster.hub.call("run_list", {})).toMatchObject({ total: 1 });
    expect(refused.stderr + worker.output()).not.toContain(PASSWORD);
  },
);
