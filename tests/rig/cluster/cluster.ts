import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { json } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { onExit } from "signal-exit";
import type { WorkerFlags } from "../../../src/cli/commands/worker.ts";
import { hubOf, type UserHub } from "../../../src/cli/context.ts";
import { readAddress } from "../../../src/client/hub/address.ts";
import { createHubClient } from "../../../src/client/hub/client.ts";
import { submit } from "../../../src/cluster/submission.ts";
import { type Environment, findHome } from "../../../src/contract/home.ts";
import type { PermissionRule } from "../../../src/contract/permissions.ts";
import type { TurnOutcome } from "../../../src/contract/turns.ts";
import { startHub } from "../../../src/hub.ts";
import { oftenForkingNode } from "../tuning.ts";
import type { Postgres } from "./postgres.ts";

const program = fileURLToPath(new URL("scripted-worker.ts", import.meta.url));

export interface Turn {
  readonly worker: string;
  readonly runId: string;
  readonly role: string;
  readonly prompt: string;
  /** Set once it was answered, or its worker hung up. */
  ended?: "answered" | "dropped";
}

export interface TurnReply {
  readonly files?: Record<string, string>;
  readonly outcome: TurnOutcome;
}

export const says = (text: string, files?: Record<string, string>): TurnReply => ({
  files,
  outcome: { kind: "finished", text },
});

/** Writes into a tracked file who did which run. */
export const signs = ({ runId, worker }: Turn): TurnReply =>
  says("[TEAM_DONE] It is written.", { "signed.txt": `${runId} ${worker}\n` });

export interface WorkerProcess {
  readonly name: string;
  readonly child: ChildProcess;
  readonly env: Environment;
  readonly exited: Promise<unknown[]>;
  output(): string;
}

export interface TestCluster {
  readonly root: string;
  readonly url: string;
  /** The bare repository. */
  readonly remote: string;
  /** The user's checkout, variables and hub. That hub runs in this process. */
  readonly project: string;
  readonly env: Environment;
  readonly hub: UserHub;
  readonly turns: Turn[];
  /** Answers each turn. */
  model: (turn: Turn) => TurnReply | Promise<TurnReply>;
  git(...args: string[]): string;
  /** Commits these files and pushes them. */
  push(files: Record<string, string>): void;
  submit(...tasks: string[]): Promise<string[]>;
  /** Resolves once it takes runs. A name that comes again has the same home. */
  startWorker(
    name: string,
    flags?: Partial<WorkerFlags> & { rules?: PermissionRule[]; env?: Environment },
  ): Promise<WorkerProcess>;
  close(): Promise<void>;
}

/** A database, a bare remote and a user, to which workers can be added: each a process with a home and a hub of its own. */
export async function openCluster(postgres: Postgres): Promise<TestCluster> {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "team-relay-cluster-")));
  const url = await postgres.newDatabase();
  const [remote, project] = [join(root, "remote.git"), join(root, "project")];
  const workers: WorkerProcess[] = [];

  function machine(name: string): Environment {
    const home = join(root, name);
    mkdirSync(home, { recursive: true });
    writeFileSync(join(home, ".gitconfig"), `[user]\nname = ${name}\nemail = ${name}@example.invalid\n`);
    const { PATH, TMPDIR } = process.env;
    return {
      PATH,
      TMPDIR,
      HOME: home,
      GIT_CONFIG_NOSYSTEM: "1",
      TEAM_RELAY_PORT: "0",
      TEAM_RELAY_CLUSTER: url,
    };
  }

  const env = machine("user");
  const git = (...args: string[]): string =>
    execFileSync("git", args, { cwd: project, env, encoding: "utf8", stdio: "pipe" }).trimEnd();
  function push(files: Record<string, string>): void {
    for (const [path, text] of Object.entries(files)) {
      mkdirSync(dirname(join(project, path)), { recursive: true });
      writeFileSync(join(project, path), text);
    }
    git("add", "--all");
    git("commit", "--quiet", "--message=Add files");
    git("push", "--quiet", "--set-upstream", "origin", "HEAD");
  }
  mkdirSync(project);
  git("init", "--quiet", "--bare", "--initial-branch=main", remote);
  git("-C", remote, "config", "core.logAllRefUpdates", "always");
  git("init", "--quiet", "--initial-branch=main");
  git("remote", "add", "origin", remote);
  push({
    "signed.txt": "",
    "draft.txt": "",
    ".opencode/team-relay.json": JSON.stringify({ workflow: "solo", checks: ["test ! -e broken"] }),
  });

  const server = createServer(async (request, response) => {
    const turn = (await json(request)) as Turn;
    cluster.turns.push(turn);
    response.on("close", () => {
      turn.ended = response.writableEnded ? "answered" : "dropped";
    });
    response.end(JSON.stringify(await cluster.model(turn)));
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  const modelUrl = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  // Without the variable, as a hub that someone else started.
  const usersHub = await startHub({ ...env, TEAM_RELAY_CLUSTER: undefined }, { onDemand: false });

  function killWorkers(): void {
    for (const { child } of workers) child.kill("SIGKILL");
    for (const pid of new Set(workers.map((worker) => readAddress(findHome(worker.env))?.pid)))
      if (pid) process.kill(pid, "SIGKILL");
  }
  const forget = onExit(killWorkers);

  const cluster: TestCluster = {
    ...{ root, url, remote, project, env, git, push },
    hub: hubOf({ env, cwd: project }),
    turns: [],
    model: signs,
    async submit(...tasks) {
      const { runs } = await submit(
        { env, project, options: {}, call: createHubClient(env).call },
        tasks,
        {},
      );
      return runs.map(({ runId }) => runId);
    },
    async startWorker(name, { env: more, ...flags } = {}) {
      const all = { repo: [remote], concurrency: 1, lock: 30, grace: 60, name, ...flags };
      const own = { ...machine(name), ...more };
      const child = spawn(process.execPath, ["--import=tsx", program, modelUrl, JSON.stringify(all)], {
        cwd: dirname(program),
        env: { ...own, ...oftenForkingNode },
      });
      let output = "";
      const worker = { name, child, env: own, exited: once(child, "exit"), output: () => output };
      workers.push(worker);
      await new Promise<void>((resolve, reject) => {
        const read = (chunk: Buffer): void => {
          output += chunk;
          if (output.includes(" takes runs of ")) resolve();
        };
        child.stdout.on("data", read);
        child.stderr.on("data", read);
        child.once("close", () => reject(new Error(`The worker ${name} ended: ${output}`)));
      });
      return worker;
    },
    async close() {
      forget();
      killWorkers();
      await Promise.all(workers.map(({ exited }) => exited));
      server.close().closeAllConnections();
      await usersHub?.stop();
      rmSync(root, { recursive: true, force: true, maxRetries: 5 });
    },
  };
  return cluster;
}
