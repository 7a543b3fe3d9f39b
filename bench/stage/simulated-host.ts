import { randomUUID } from "node:crypto";
import { systemClock } from "../../src/contract/clock.ts";
import type { Dispatch, Effect, EffectResult, EffectType } from "../../src/contract/effects.ts";
import type { HostEvent } from "../../src/contract/host-events.ts";
import type { Call } from "../../src/contract/operations/index.ts";
import type { Changes } from "../../src/contract/workspace.ts";
import { Reporter } from "../../src/host/reporter.ts";
import type { Hub } from "./home.ts";
import type { Role } from "./model.ts";
import type { Scope } from "./scope.ts";
import { follow } from "./streams.ts";
import { signals } from "./team.ts";

export interface SimulatedHost {
  readonly id: string;
  readonly project: string;
  /** Reports that the hub refused, and streams that broke. */
  readonly errors: readonly unknown[];
  /** Resolves with its id once the hub knows the session. */
  openSession(): Promise<string>;
}

export interface HostBehaviour {
  /** Each effect's result is held back until this resolves. */
  readonly pace?: (effect: Effect) => Promise<unknown> | undefined;
  /** What the checks find changed, in place of one short file. */
  readonly changes?: Changes;
}

/** Speaks the plugin's protocol to the hub, and answers every effect as if all went well. */
export async function connectHost(
  scope: Scope,
  hub: Hub,
  name: string,
  { pace, changes }: HostBehaviour = {},
): Promise<SimulatedHost> {
  const [id, project] = [randomUUID(), `/projects/${name}`];
  const errors: unknown[] = [];
  const call: Call = (...args) =>
    hub.call(...args).catch((error: unknown) => {
      errors.push(error);
      throw error;
    });
  const reporter = new Reporter(id, call, systemClock, {
    onHalted() {},
    onStorageError: (message) => errors.push(message),
  });
  const report = (event: HostEvent): void => reporter.report(event);
  const taken = new Set<string>();

  async function execute({ key, type, input }: Dispatch): Promise<void> {
    if (taken.has(key)) return;
    taken.add(key);
    const effect = { type, input } as Effect;
    if (effect.type === "session.prompt" && effect.input.letter.wakes)
      report({ type: "turn.news", key, news: { kind: "started" } });
    await pace?.(effect);
    report({ type: "effect.done", key, effect: effect.type, result: resultOf(effect, changes) });
  }

  const query = new URLSearchParams({ id, project, pid: String(process.pid), adopts: "true" });
  await follow(scope, hub, `/api/effects?${query}`, errors, (data) => void execute(data as Dispatch));
  reporter.open();
  scope.defer(() => reporter.flushed(10_000));

  async function openSession(): Promise<string> {
    const sessionID = newSessionId();
    report({ type: "session.opened", sessionID });
    await reporter.flushed(60_000);
    return sessionID;
  }
  return { id, project, errors, openSession };
}

function newSessionId(): string {
  return `ses_${randomUUID()}`;
}

function resultOf({ type, input }: Effect, changes?: Changes): EffectResult<EffectType> {
  const tree = "a".repeat(40);
  switch (type) {
    case "session.create":
    case "session.open":
      return { sessionID: newSessionId() };
    case "session.prompt": {
      const { content } = input.letter;
      const text = content.kind === "work" ? signals[content.role as Role] : "Noted.";
      return { outcome: { kind: "finished", text }, usage: { cost: 0.01, tokens: 1100 } };
    }
    case "workspace.open":
      return {
        runId: input.runId,
        project: input.project,
        mode: "worktree",
        base: tree,
        branch: `team/${input.name}`,
      };
    case "lane.open":
      return { status: "open", directory: `/worktrees/${input.workspace.runId}/${input.lane}` };
    case "lane.merge":
      return { status: "merged", files: ["median.js"] };
    case "checks.run":
      return {
        tree,
        checks: input.checks.map((command) => ({
          command,
          status: "passed",
          exitCode: 0,
          durationMs: 1,
          output: "ok\n".repeat(300),
        })),
        changes: changes ?? {
          files: [{ path: "median.js", change: "modified", added: 100, removed: 0 }],
          fileCount: 1,
          affectChecks: [],
          diff: "+ a line of the change\n".repeat(100),
          patchFile: "/runs/changes.patch",
        },
      };
    case "tree.compare":
      return { tree, changedFiles: [] };
    case "workspace.land":
      return { status: "applied" };
    case "workspace.remove":
      return { worktrees: 1 };
    default:
      return {};
  }
}
