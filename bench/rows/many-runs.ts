import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Effect } from "../../src/contract/effects.ts";
import { findHome } from "../../src/contract/home.ts";
import type { Growth } from "../../src/contract/journal.ts";
import type { Row } from "../row.ts";
import { openHome, startHub } from "../stage/home.ts";
import { memoryOf } from "../stage/process-figures.ts";
import { connectHost } from "../stage/simulated-host.ts";
import { createRun } from "../stage/simulated-run.ts";
import { follow } from "../stage/streams.ts";
import { until } from "../stage/waiting.ts";

const HOSTS = 20;
const RUNS = 200;
const READERS = 500;
const user = { as: "person" } as const;

/** Every reader follows every run, and no planner answers until all runs are planning. */
export const manyRuns: Row = async ({ scope, driver }) => {
  const sandbox = openHome(scope, driver);
  const hub = await startHub(sandbox);
  const errors: unknown[] = [];
  const readers = Array.from({ length: READERS }, () => new Map<string, number>());
  for (const seen of readers)
    await follow(scope, hub, "/api/changes", errors, (data) => {
      for (const [stream, seq] of Object.entries(data as Growth)) seen.set(stream, seq);
    });

  const pace = holdPlanners();
  const hosts = await Promise.all(
    Array.from({ length: HOSTS }, (_, index) => connectHost(scope, hub, `project-${index}`, { pace })),
  );
  const start = performance.now();
  const runIds = await Promise.all(
    hosts.flatMap((host) => Array.from({ length: RUNS / HOSTS }, () => createRun(hub, host))),
  );

  for (const runId of runIds) {
    const isDone = async (): Promise<boolean> => {
      const { status, detail } = await hub.call("team_status", { runId, detail: true }, user);
      return status === "completed" && !detail?.windingDown;
    };
    await until(`${runId} to be accepted`, isDone, 250);
  }
  for (const id of runIds) {
    const { latestSeq } = await hub.call("journal_events", { id, limit: 1 }, user);
    const hasCaughtUp = (seen: Map<string, number>): boolean => (seen.get(id) ?? 0) >= latestSeq;
    await until("the readers", () => errors.length > 0 || readers.every(hasCaughtUp));
  }
  const [duration, peak] = [performance.now() - start, memoryOf(hub.pid, "peak")];

  const log = readFileSync(join(findHome(sandbox.env).logs, "hub.log"), "utf8");
  errors.push(
    ...hosts.flatMap((host) => host.errors),
    ...log.split("\n").filter((line) => /"level":[56]0/.test(line)),
    ...(await hub.call("journal_verify", {}, user)).faults,
  );
  if (errors.length > 0) console.error("The first error:", errors[0]);
  return [
    {
      what: `errors in ${RUNS} runs with ${READERS} readers`,
      unit: "",
      samples: [errors.length],
      target: { on: "value", atMost: 0 },
    },
    { what: "the hub's peak memory", unit: "MB", samples: [peak], target: { on: "value", atMost: 300 } },
    { what: "time until every reader has seen every run accepted", unit: "ms", samples: [duration] },
  ];
};

function holdPlanners(): (effect: Effect) => Promise<void> | undefined {
  const held: (() => void)[] = [];
  return ({ type, input }) => {
    const content = type === "session.prompt" ? input.letter.content : undefined;
    if (content?.kind !== "work" || content.role !== "planner") return undefined;
    return new Promise((resolve) => {
      if (held.push(resolve) >= RUNS) for (const release of held) release();
    });
  };
}
