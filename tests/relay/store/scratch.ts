import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import Database from "libsql";
import { onTestFinished } from "vitest";
import type { Migration } from "../../../src/relay/store/migrations.ts";
import { openStore } from "../../../src/relay/store/store.ts";

export function scratchFolder() {
  // These characters mean something in an SQLite URI or string.
  const folder = mkdtempSync(join(tmpdir(), "relay store's #%20é-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export const scratchFile = () => join(scratchFolder(), "relay.db");

export async function scratchStore(file = scratchFile(), migrations?: Migration[]) {
  const store = await openStore(file, migrations);
  onTestFinished(() => store.close());
  return store;
}

/** Another program's connection. */
export function outsider(file: string) {
  const connection = new Database(file);
  onTestFinished(() => void connection.close());
  return connection;
}

/** Starts a script of ./programs, which is spoken to in lines. */
export function startProgram(name: string, ...args: string[]) {
  const script = fileURLToPath(new URL(`programs/${name}.ts`, import.meta.url));
  const child = spawn(process.execPath, ["--import", "tsx", script, ...args], {
    stdio: ["pipe", "pipe", "inherit"],
  });
  const exited = once(child, "exit");
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  const kill = async () => {
    child.kill("SIGKILL");
    await exited;
  };
  onTestFinished(kill);
  return {
    kill,
    say: (line: string) => child.stdin.write(`${line}\n`),
    hear: async () => (await lines.next()).value,
  };
}
