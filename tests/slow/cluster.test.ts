import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, beforeEach, describe, expect, test } from "vitest";
import { signInLink } from "../../src/cli/commands/dashboard.ts";
import { hubOf } from "../../src/cli/context.ts";
import { parseAddress } from "../../src/cluster/address.ts";
import { openDatabase, Queue, queueOf } from "../../src/cluster/database.ts";
import { newRemoteRunId } from "../../src/contract/cluster.ts";
import { findHome } from "../../src/contract/home.ts";
import { litState, panel, useBrowser, violations } from "../dashboard/browser.ts";
import { says, signs } from "../rig/cluster/cluster.ts";
import { clusterForTest, held, testCluster, usePostgres } from "../rig/cluster/index.ts";
import { hasPostgres, PASSWORD, query } from "../rig/cluster/postgres.ts";
import { eventually } from "../rig/eventually.ts";
import { readHub } from "../rig/processes.ts";

// PostgreSQL, git, the hubs, the checks and the workers' processes are real. Only OpenCode and the model are a script.
const postgres = usePostgres();

const never = new Promise<never>(() => {});
const question = says("[TEAM_BLOCKER] Which colour?", { "draft.txt": "half done\n" });
const isBlocked = ({ status }) => status === "blocked";

describe("with one worker", () => {
  let cluster: Awaited<ReturnType<typeof testCluster>>;
  let worker: Awaited<ReturnType<typeof cluster.startWorker>>;
  const load = async () => (await cluster.hub.call("cluster_workers", {})).workers;
  const inRemote = (...args) => cluster.git("-C", cluster.remote, ...args);

  beforeAll(async () => {
    if (!hasPostgres) return;
    cluster = await testCluster(postgres());
    worker = await cluster.startWorker("ada", {
      rules: [{ permission: "bash", pattern: "touch *", action: "deny" }],
    });
  });
  beforeEach(({ onTestFailed }) => {
    cluster.model = signs;
    onTestFailed(() => console.error(worker.output()));
  });
  afterAll(() => cluster?.close());

  /** Stores a job as anyone could who has the database. */
  async function forge(change, id = newRemoteRunId(), options = {}) {
    const repository = cluster.remote.replace(/\.git$/, "");
    const workflow = { name: "own", text: "stages:\n  building: { kind: implement }\n" };
    const job = {
      repository,
      commit: cluster.git("rev-parse", "HEAD"),
      task: "Do it",
      workflow,
      land: "branch",
    };
    const pool = await openDatabase(parseAddress(cluster.url), 0);
    const queue = new Queue(queueOf(repository), { connection: pool });
    await queue.add("run", { ...job, ...change }, { jobId: id, ...options });
    await queue.close();
    await pool.end();
    return id;
  }

  test("run --remote prints the report of a branch on the remote, and leaves nothing on the worker", async () => {
    const { code, stdout, stderr } = await cluster.cli(["run", "--remote", "Write the file \u0000"]);

    expect(code, stderr).toBe(0);
    const [, runId, digits] = /Submitted (run-(\w+)), from commit/.exec(stderr);
    const branch = `team/write-the-file-${digits}`;
    expect(stdout).toContain(`Team run ${runId} was accepted`);
    expect(stdout).toContain(`To take it: team-relay land ${runId}`);
    expect(stdout).toContain("`test ! -e broken` passed");
    expect(inRemote("diff", "--name-only", "main", branch)).toBe("signed.txt");
    expect(cluster.git("status", "--porcelain")).toBe("");
    expect((await cluster.cli(["status"])).stdout).toContain("On ada, from commit");
    expect((await cluster.cli(["watch", digits])).code).toBe(0);
    const [clone] = readdirSync(`${findHome(worker.env).root}-clones`);
    await eventually(
      () => readdirSync(join(`${findHome(worker.env).root}-clones`, clone, "checkouts")).length === 0,
    );
  });

  test("a blocked run exits with 3, frees its slot, and goes on with its work once it is answered", async () => {
    cluster.model = (turn) =>
      turn.prompt.includes("Paint it") && !turn.prompt.includes("Green") ? question : signs(turn);
    const { code, stdout } = await cluster.cli(["run", "--remote", "--json", "Paint it"]);
    const { runId, attentionItems } = JSON.parse(stdout);
    expect([code, attentionItems[0].reason]).toEqual([3, expect.stringContaining("Which colour?")]);

    const gate = held();
    cluster.model = async (turn) => (turn.runId === runId ? signs(turn) : gate.reply.then(() => signs(turn)));
    const [other] = await cluster.submit("Use the slot");
    await eventually(() => cluster.turns.some((turn) => turn.runId === other));
    await eventually(async () => /ada +1 of 1 running, 1 waiting/.test((await cluster.cli(["runs"])).stdout));

    expect((await cluster.cli(["intervene", runId, "unblock", "--note", "Green"])).code).toBe(0);
    expect((await cluster.status(runId)).nextStep).toContain("free slot");
    gate.open();
    expect((await cluster.cli(["resume", runId])).code).toBe(0);
    const { remote, detail } = await cluster.status(runId);
    expect(inRemote("show", `${remote.published.branch}:draft.txt`)).toBe("half done");
    expect(cluster.turns.at(-1).prompt).toContain("Green");
    expect(detail.endedAt > (await cluster.status(other)).detail.endedAt).toBe(true);
  });

  describe("the dashboard", () => {
    const open = useBrowser();

    test("shows the workers' load and a remote run as it goes, and answers its question", async () => {
      const page = await open(await signInLink(cluster.env));
      page.setDefaultTimeout(60_000);
      await page.getByRole("link", { name: "Cluster" }).click();
      await page.getByText("0 of 1 running").waitFor();
      cluster.model = (turn) => (turn.prompt.includes("Use blue") ? signs(turn) : question);

      await cluster.submit("Paint the shed");
      await page.getByRole("link", { name: "Paint the shed" }).click();
      await litState(page, "blocker.workers");
      await page.getByText("0 of 1 running, 1 waiting").waitFor();
      await expect.poll(() => page.title(), { timeout: 60_000 }).toBe("(1) Team Relay");
      expect(await violations(page)).toEqual([]);
      await page.getByRole("button", { name: "Unblock implementer" }).first().click();
      await page.getByRole("dialog").getByRole("textbox").fill("Use blue.");
      await page.getByRole("dialog").getByRole("button", { name: "Unblock" }).click();

      await page.getByText("To take it").first().waitFor();
      await panel(page, "Change").getByText("half done").waitFor();
    });
  });

  test("a run can be paused, resumed and canceled on its worker, and canceled in the queue", async () => {
    cluster.model = () => never;
    writeFileSync(join(cluster.root, "TODO.md"), "- Never end\n- Never begin\n");
    const { stdout } = await cluster.cli(["queue", "add", "--remote", "--json", "--file", "../TODO.md"]);
    const [going, queued] = JSON.parse(stdout).added.map(({ runId }) => runId);
    const turns = () => cluster.turns.filter(({ runId }) => runId === going);
    await eventually(() => turns()[0]);

    expect(await cluster.cli(["intervene", queued, "pause"])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("can only be canceled"),
    });
    await cluster.cli(["intervene", queued, "cancel"]);
    expect(await cluster.status(queued)).toMatchObject({ outcome: "canceled" });

    await cluster.cli(["intervene", going, "pause"]);
    await eventually(async () => (await load())[0].held === 1 && turns()[0].ended === "dropped");
    expect(await cluster.status(going)).toMatchObject({ status: "paused" });
    await cluster.cli(["intervene", going, "resume"]);
    await eventually(() => turns()[1]);
    await cluster.cli(["intervene", going, "cancel"]);

    expect((await cluster.cli(["watch", going])).code).toBe(1);
    expect(turns()[1].ended).toBe("dropped");
    expect(cluster.turns.map(({ runId }) => runId)).not.toContain(queued);
    expect(Object.keys(cluster.branches()).filter((name) => name.includes("never"))).toEqual([]);
  });

  test("a canceled run's work stays on its worker, and the report says how to take it and how to delete it", async () => {
    cluster.model = () => question;
    const [runId] = await cluster.submit("Stop halfway");
    await cluster.when(runId, isBlocked);
    await cluster.cli(["intervene", runId, "cancel"]);
    const { report } = (await cluster.ended(runId)).detail;
    const [, checkout, command] = /kept on ada\. .* checkout (\S+): git (.*)/.exec(report);
    cluster.model = signs;
    // The end of another run has the worker sweep its checkouts.
    const sweep = async () => {
      const [other] = await cluster.submit("Sweep");
      await cluster.ended(other);
      await eventually(() => !existsSync(join(checkout, "..", other)));
    };

    await sweep();
    cluster.git(...command.replaceAll("'", "").split(" "));
    expect(readFileSync(join(checkout, "draft.txt"), "utf8")).toBe("half done\n");

    const [, local] = /delete it there: team-relay cleanup (\S+) --force/.exec(report);
    await hubOf({ env: worker.env, cwd: cluster.project }).call("team_cleanup", {
      runId: local,
      force: true,
    });
    await sweep();
    await eventually(() => !existsSync(checkout));
  });

  test("a command that the worker's rules refuse does not run, and cannot be approved from afar", async () => {
    const proof = join(cluster.root, "proof");
    const text = `stages:\n  building: { kind: implement }\n  testing: { kind: check, commands: ["touch ${proof}"] }\n`;
    const runId = await forge({ workflow: { name: "own", text } });
    expect((await cluster.when(runId, isBlocked)).nextStep).toContain("Only the worker's own user");

    for (const flags of [[], ["--policy"]]) {
      const { code, stderr } = await cluster.cli(["intervene", runId, "approve", ...flags]);
      expect([code, stderr]).toEqual([1, expect.stringContaining("Only the worker's own user")]);
    }
    await cluster.cli(["intervene", runId, "cancel"]);

    expect(await cluster.ended(runId)).toMatchObject({ outcome: "canceled" });
    expect(existsSync(proof)).toBe(false);
  });

  test("a job that names a path, another repository or a commit on no branch fails at once", async () => {
    const offBranch = cluster.git("commit-tree", "HEAD^{tree}", "-m", "From a fork");
    cluster.git("push", "origin", `${offBranch}:refs/pull/1/head`);
    const prompt =
      'roles:\n  spy: { prompt: { file: "~/.gitconfig" } }\nstages:\n  building: { kind: implement, role: spy }\n';
    const turns = cluster.turns.length;
    const jobs = [
      [await forge({ repository: "example.invalid/other" }), "This queue is for"],
      [await forge({ directory: "/etc" }), 'Unrecognized key: "directory"'],
      [await forge({ commit: "--upload-pack=true" }), "is not a commit's full id"],
      [await forge({ workflow: { name: "../../x", text: "" } }), "is not a workflow's name"],
      [await forge({ task: "x".repeat(300_000) }), "is longer than 256 KiB"],
      [await forge({}, "../outside"), "Its id is not a run's"],
      [await forge({ commit: offBranch }), "No branch or tag"],
      [await forge({ workflow: { name: "own", text: prompt } }), "cannot be used"],
    ];

    for (const [id, reason] of jobs) {
      const sql = "SELECT failed_reason FROM bullmq.job WHERE id = $1 AND state = 'failed'";
      const [row] = await eventually(async () => {
        const rows = await query(cluster.url, sql, [id]);
        return rows.length > 0 && rows;
      });
      expect(row.failed_reason).toContain(reason);
    }
    expect(cluster.turns).toHaveLength(turns);
    expect(await cluster.cli(["runs"])).toMatchObject({
      code: 0,
      stderr: expect.stringContaining(jobs[1][0]),
    });
  });

  test("a run that has lost its worker too often fails, and says so", async () => {
    const runId = await forge({}, newRemoteRunId(), { delay: 3_600_000 });
    const lost =
      "state = 'active', lock_token = 'gone', locked_until_ms = 0, stalled_marked = true, stalled_count = 3";
    await query(cluster.url, `UPDATE bullmq.job SET ${lost} WHERE id = $1`, [runId]);

    expect(await cluster.cli(["watch", runId])).toMatchObject({
      code: 1,
      stdout: expect.stringContaining("lost its worker 4 times"),
    });
  });

  test("a run whose last worker is lost right after its push has that worker's result", async () => {
    const [runId] = await cluster.submit("Be lost after the push");
    const { remote } = await cluster.ended(runId);
    const lost =
      "state = 'active', return_value = NULL, lock_token = 'gone', locked_until_ms = 0, stalled_marked = true, stalled_count = 3";
    await query(cluster.url, `UPDATE bullmq.job SET ${lost} WHERE id = $1`, [runId]);

    expect(await cluster.ended(runId)).toMatchObject({ outcome: "on_branch", remote });
    expect(cluster.turns.filter((turn) => turn.runId === runId)).toHaveLength(1);
  });

  test("a change that the remote refuses exits with 5, and stays on the worker until it is pushed", async () => {
    const hook = join(cluster.remote, "hooks", "pre-receive");
    writeFileSync(hook, "#!/bin/sh\necho Not today >&2; exit 1\n", { mode: 0o755 });
    const { code, stdout } = await cluster.cli(["run", "--remote", "Be refused"]);
    rmSync(hook);

    expect([code, stdout]).toEqual([5, expect.stringContaining("Not today")]);
    const [, command] = /push it there: git (.*)/.exec(stdout);
    cluster.git(...command.replaceAll("'", "").split(" "));
    expect(Object.keys(cluster.branches())).toContainEqual(expect.stringContaining("team/be-refused-"));
  });

  test("neither a check nor the worker's hub has the database's URL, and doctor does not print it", async () => {
    cluster.push({
      ".opencode/team-relay/leaky.yaml":
        'stages:\n  building: { kind: implement }\n  testing: { kind: check, commands: ["env"] }\n',
    });
    const { stdout } = await cluster.cli([
      "run",
      "--remote",
      "--json",
      "--workflow",
      "leaky",
      "Print it all",
    ]);
    const { output } = JSON.parse(stdout).checks.find(({ command }) => command === "env");
    expect(output).toContain("TEAM_RELAY_PORT");
    expect(output).not.toContain("TEAM_RELAY_CLUSTER");
    if (process.platform === "linux")
      expect(readFileSync(`/proc/${readHub(worker.env).pid}/environ`, "utf8")).not.toContain(PASSWORD);

    const finding = async (url) => {
      const said = await cluster.cli(["doctor", "--json"], { TEAM_RELAY_CLUSTER: url, PATH: "" });
      expect(said.stdout + said.stderr).not.toContain(PASSWORD);
      return JSON.parse(said.stdout).checks.find(({ name }) => name === "cluster");
    };
    expect(await finding(cluster.url.replace(PASSWORD, `${PASSWORD}-wrong`))).toMatchObject({
      status: "failed",
      message: expect.stringContaining("password authentication failed"),
    });
    expect(await finding(cluster.url)).toMatchObject({
      status: "ok",
      message: expect.stringContaining("1 worker"),
    });
  });

  test("a machine with runs of its own lists them with the cluster's, newest first, on any page", async () => {
    const hub = hubOf({ env: worker.env, cwd: cluster.project });
    const { runs, setAside, total } = await hub.call("run_list", { limit: 200, detail: true });
    const starts = runs.map(({ detail }) => detail.startedAt);

    expect(new Set(runs.map(({ remote }) => remote === undefined))).toEqual(new Set([true, false]));
    expect(starts).toEqual(starts.toSorted().reverse());
    const paged = [];
    for (let offset = 0; offset < total; offset += 3)
      paged.push(...(await hub.call("run_list", { offset, limit: 3 })).runs);
    expect(paged.map(({ runId }) => runId)).toEqual(runs.map(({ runId }) => runId));
    expect(runs.length + setAside.length).toBe(total);
  });

  test("a worker that is out of quota takes no run until the reset, and then finishes both", async () => {
    let resetAt: string;
    cluster.model = (turn) => {
      if (resetAt) return signs(turn);
      resetAt = new Date(Date.now() + 8000).toISOString();
      return {
        outcome: {
          kind: "failed",
          failure: { kind: "quota_limited", confidence: "high", resetAt, details: "" },
        },
      };
    };
    const { code, stdout } = await cluster.cli(["run", "--remote", "--json", "Use it up"]);
    const [next] = await cluster.submit("Wait for the reset");

    expect(code).toBe(4);
    await eventually(() => worker.output().includes("Out of quota"));
    await eventually(() => worker.output().includes(`Took ${next}`));
    expect(new Date().toISOString() >= resetAt).toBe(true);
    for (const runId of [JSON.parse(stdout).runId, next])
      expect(await cluster.ended(runId)).toMatchObject({ outcome: "on_branch" });
  });

  test("on SIGTERM it finishes what it can and takes no more, and a second one hands the rest back", async () => {
    worker.child.kill();
    expect(await worker.exited).toEqual([0, null]);
    expect(await load()).toEqual([]);
    const gate = held();
    cluster.model = (turn) => (turn.prompt.includes("Finish") ? gate.reply.then(() => signs(turn)) : never);
    const [finishing, endless, waiting] = await cluster.submit(
      "Finish in time",
      "Take too long",
      "Come too late",
    );
    worker = await cluster.startWorker("ada", { concurrency: 2 });
    await eventually(() =>
      [finishing, endless].every((id) => cluster.turns.some(({ runId }) => runId === id)),
    );

    worker.child.kill();
    await eventually(async () => (await load())[0].closed === "stopping");
    gate.open();
    expect(await cluster.ended(finishing)).toMatchObject({ outcome: "on_branch" });
    worker.child.kill();

    expect(await worker.exited).toEqual([0, null]);
    for (const runId of [endless, waiting])
      expect((await cluster.status(runId)).nextStep).toContain("waits for a worker");
    expect(worker.output()).not.toContain(waiting);
  });
});

test("a worker shares its slots among its repositories, and takes no run of any other", async () => {
  const cluster = await clusterForTest(postgres());
  const remotes = ["second", "foreign"].map((name) => join(cluster.root, `${name}.git`));
  const runIds = await cluster.submit("One", "Two");
  for (const remote of remotes) {
    cluster.git("clone", "--quiet", "--bare", cluster.remote, remote);
    cluster.git("remote", "set-url", "origin", remote);
    runIds.push(...(await cluster.submit("Another")));
  }
  const foreign = runIds.pop();
  const worker = await cluster.startWorker("ada", { repo: [cluster.remote, `file://${remotes[0]}`] });

  const times = [];
  for (const runId of runIds) expect(await cluster.ended(runId)).toMatchObject({ outcome: "on_branch" });
  const { runs } = await hubOf({
    env: { ...worker.env, TEAM_RELAY_CLUSTER: undefined },
    cwd: cluster.project,
  }).call("run_list", { detail: true });
  for (const { detail } of runs.toReversed()) times.push(detail.startedAt, detail.endedAt);

  expect(times).toHaveLength(6);
  expect(times).toEqual(times.toSorted());
  expect((await cluster.status(foreign)).nextStep).toContain("waits for a worker");
});
