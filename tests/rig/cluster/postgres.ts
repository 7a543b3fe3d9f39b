import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import pg from "pg";
import { onExit } from "signal-exit";
import which from "which";

const DEBIAN = "/usr/lib/postgresql";
const debians = existsSync(DEBIAN) ? readdirSync(DEBIAN).map((version) => join(DEBIAN, version, "bin")) : [];
const initdb =
  debians.map((folder) => join(folder, "initdb")).findLast(existsSync) ??
  which.sync("initdb", { nothrow: true });

export const hasPostgres = initdb !== null;

/** PostgreSQL refuses to run as root. */
const NOBODY = 65_534;
const isRoot = process.getuid?.() === 0;

export const PASSWORD = "only-for-this-test-7Hq2";

export interface Postgres {
  /** The URL of a new, empty database. */
  newDatabase(): Promise<string>;
  /** As in a crash: with no checkpoint, and no goodbye to its clients. */
  crash(): Promise<void>;
  start(): Promise<void>;
  remove(): Promise<void>;
}

/** A real PostgreSQL on loopback, which asks for a password. */
export async function startPostgres(settings: readonly string[] = []): Promise<Postgres> {
  if (!initdb) throw new Error("PostgreSQL is not installed.");
  const folder = mkdtempSync(join(tmpdir(), "postgres-"));
  if (isRoot) chownSync(folder, NOBODY, NOBODY);
  const as = { cwd: folder, env: { HOME: folder }, ...(isRoot && { uid: NOBODY, gid: NOBODY }) };
  writeFileSync(join(folder, "password"), PASSWORD, { mode: 0o644 });
  const login = ["--username=relay", "--pwfile=password", "--auth=scram-sha-256"];
  execFileSync(initdb, ["--no-sync", "--encoding=UTF8", "--no-locale", ...login, "data"], as);

  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), "close");
  const options = [`port=${port}`, "listen_addresses=127.0.0.1", "unix_socket_directories=", ...settings];
  const urlOf = (database: string): string => `postgres://relay:${PASSWORD}@127.0.0.1:${port}/${database}`;

  let server: ChildProcess | undefined;
  let databases = 0;
  const forget = onExit(() => void server?.kill("SIGQUIT"));

  async function start(): Promise<void> {
    if (server) return;
    const args = ["-D", "data", ...options.flatMap((option) => ["-c", option])];
    const started = spawn(join(dirname(initdb ?? ""), "postgres"), args, as);
    server = started;
    let log = "";
    await new Promise<void>((resolve, reject) => {
      started.once("exit", () => reject(new Error(`PostgreSQL did not start: ${log}`)));
      started.stderr.setEncoding("utf8").on("data", (chunk: string) => {
        log = `${log.slice(-2000)}${chunk}`;
        if (log.includes("ready to accept connections")) resolve();
      });
    });
  }

  async function crash(): Promise<void> {
    const running = server;
    server = undefined;
    if (running?.kill("SIGQUIT")) await once(running, "exit");
  }

  await start();
  return {
    start,
    crash,
    async newDatabase() {
      const name = `cluster_${++databases}`;
      await query(urlOf("postgres"), `CREATE DATABASE ${name}`);
      return urlOf(name);
    },
    async remove() {
      await crash();
      forget();
      rmSync(folder, { recursive: true, force: true });
    },
  };
}

export async function query(url: string, sql: string, values?: unknown[]): Promise<pg.QueryResultRow[]> {
  const client = new pg.Client(url);
  await client.connect();
  return (await client.query(sql, values).finally(() => client.end())).rows;
}
