// `team-relay worker` with the real hub, host, git and checks. In place of OpenCode, each turn is one request to the
// test's server, which says what the turn writes and how it ends.
import { randomUUID } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { contextFor } from "../../../bench/evaluate/gate/scripted-run.ts";
import { type WorkerFlags, worker } from "../../../src/cli/commands/worker.ts";
import type { OpenCode } from "../../../src/cli/opencode/start.ts";
import { createPrinter } from "../../../src/cli/terminal/printer.ts";
import type { Machine } from "../../../src/cli/worker/runner.ts";
import { effects } from "../../../src/contract/effects.ts";
import type { Environment } from "../../../src/contract/home.ts";
import type { PermissionRule } from "../../../src/contract/permissions.ts";
import { execute } from "../../../src/host/effects.ts";
import { Host } from "../../../src/host/host.ts";
import type { TurnReply } from "./cluster.ts";
import "../setup.ts";

const [modelUrl = "", json = ""] = process.argv.slice(2);
const { rules = [], ...flags }: WorkerFlags & { rules?: PermissionRule[] } = JSON.parse(json);

function scriptedTurns(runId: string, closed: AbortSignal): typeof execute {
  return async (context, type, input, execution) => {
    if (type !== "session.prompt") return execute(context, type, input, execution);
    const { sessionID, letter } = effects[type].input.parse(input);
    const { content, wakes } = letter;
    if (wakes) execution.tell({ kind: "started" });
    if (content.kind !== "work") return { effect: type, result: { outcome: { kind: "finished", text: "" } } };

    const signal = AbortSignal.any([closed, execution.signal]);
    const body = JSON.stringify({
      worker: flags.name,
      runId,
      role: content.role,
      prompt: JSON.stringify(content),
    });
    const response = await fetch(modelUrl, { method: "POST", body, signal }).catch(() => undefined);
    if (!response) return { effect: type, result: { outcome: { kind: "withdrawn" } } };
    const { files = {}, outcome } = (await response.json()) as TurnReply;
    const session = await context.runtime.session(sessionID);
    for (const [path, text] of Object.entries(files))
      writeFileSync(join(session?.directory ?? "", path), text);
    return { effect: type, result: { outcome } };
  };
}

async function hostsIn(env: Environment): Promise<Machine["withHost"]> {
  const { runtime: idle } = contextFor(env, "", {});
  // Like OpenCode's, its sessions outlast a host and the worker's process.
  const fileOf = (sessionID: string): string => join(env.HOME ?? "", `${sessionID}.json`);
  const runtime: typeof idle = {
    ...idle,
    session: async (id) => JSON.parse(readFileSync(fileOf(id), "utf8")),
    async openSession(...wanted) {
      const session = await idle.openSession(...wanted);
      writeFileSync(fileOf(session.id), JSON.stringify(session));
      return session;
    },
    async agent(name) {
      const agent = await idle.agent(name);
      return { ...agent, rules: [...agent.rules, ...rules] };
    },
  };
  return async (directory, _, use) => {
    const ticket = randomUUID();
    const closed = new AbortController();
    const identity = { pid: process.pid, adopts: false, ticket };
    const context = { ...contextFor(env, directory, {}), runtime };
    const host = new Host(context, identity, scriptedTurns(basename(directory), closed.signal));
    await host.connect();
    try {
      return await use({ ticket, opencode: {} as OpenCode });
    } finally {
      const leaving = host.leave();
      closed.abort();
      await leaving;
    }
  };
}

const { env, stdout, stderr } = process;
await worker(
  { env, cwd: process.cwd(), out: createPrinter(stdout, env), err: createPrinter(stderr, env) },
  flags,
  hostsIn,
);
process.exit(0);
