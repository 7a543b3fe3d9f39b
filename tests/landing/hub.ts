import { onTestFinished, vi } from "vitest";
import { isOver } from "../../src/contract/status.ts";
import { EnvironmentRecord, writeEnvironmentRecord } from "../../src/host/environment/record.ts";
import { createRelay } from "../../src/relay/relay.ts";
import { openStore } from "../../src/relay/store/store.ts";
import { Host } from "../machines/host.ts";
import { runRequest } from "../machines/samples.ts";
import { ManualClock } from "../relay/engine/manual-clock.ts";
import { check } from "./project.ts";

/**
 * The real hub, charts, workspaces and git. `work` does to the files what a worker would, and every worker then hands in,
 * so the reviewer passes everything. `landing` stands around each landing and confirmation.
 */
export async function startHub(
  box,
  { work, onError, landing = (type, input) => box.workspaces[type](input) },
) {
  const store = await openStore(":memory:");
  const log = { error: (details) => onError("The hub", new Error(JSON.stringify(details))) };
  const relay = createRelay({ store, clock: new ManualClock(), log, isAlive: () => true });
  const asHost = { as: "host", hostId: "host" };
  const { workspaces } = box;
  const sessions = new Host();
  const running = new Map();
  const settingsOf = new Map();
  let reported = 0;
  const report = (event) => relay.call("host_report", { first: reported++, facts: [event] }, asHost);

  const executors = {
    "workspace.open": (input) => workspaces.open(input),
    "lane.open": (input) => workspaces.openWorktree(input),
    "lane.merge": (input, { key }) => workspaces.merge({ ...input, key }),
    "checks.run": (input) => workspaces.runChecks(input),
    "checks.run_in_project": (input) => workspaces.checkProject(input),
    "tree.compare": (input) => workspaces.compare(input),
    "workspace.land": (input) => landing("land", input),
    "workspace.confirm": (input) => landing("confirm", input),
    "workspace.remove": (input) => workspaces.remove(input),
    "settings.read": ({ runId }) => ({ ...settingsOf.get(runId), unapproved: [] }),
    "session.create"(_, effect) {
      const session = sessions.resultOf(effect);
      sessions.finished(effect, session);
      return session;
    },
    async "session.prompt"({ sessionID, letter: { content } }, effect) {
      await report({ type: "turn.news", key: effect.key, news: { kind: "started" } });
      if (content.kind === "work") await work(content, sessions.sessions.get(sessionID));
      return sessions.resultOf(effect);
    },
  };

  async function execute(effect) {
    const { key, type, input } = effect;
    try {
      const result = await (executors[type]?.(input, effect) ?? {});
      await report({ type: "effect.done", key, effect: type, result });
    } catch (error) {
      onError(type, error);
      await report({ type: "effect.failed", key, reason: error.message });
    }
  }

  await relay.start();
  await relay.hosts.connect({ id: "host", project: box.root, pid: 1, adopts: true }, (effect) => {
    if (!running.has(effect.key)) running.set(effect.key, execute(effect));
  });
  onTestFinished(async () => {
    await Promise.all(running.values());
    await relay.stop();
    await store.close();
  });

  return {
    async create(runId, { settings = {}, ...request } = {}) {
      await writeEnvironmentRecord(box.home, runId, EnvironmentRecord.parse({ sandbox: "off" }));
      const place = { runId, managerSessionID: `ses_${runId}`, project: box.root, root: box.root };
      const input = runRequest(
        { checks: [check], confirm: true, ...settings },
        { task: "Edit the files", ...place, ...request },
      );
      settingsOf.set(runId, input.settings);
      await relay.call("run_create", input, asHost);
    },
    intervene: (runId, action) => relay.call("team_intervene", { runId, action }, { as: "person" }),
    /** The status once the run is blocked, or is over with nothing left to do. */
    stopped: (runId) =>
      vi.waitUntil(
        async () => {
          const now = await relay.call("team_status", { runId, detail: true }, { as: "person" });
          return (now.status === "blocked" || (isOver(now) && !now.detail.windingDown)) && now;
        },
        { timeout: 170_000, interval: 100 },
      ),
  };
}
