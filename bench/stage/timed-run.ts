import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { call, type Reply, say } from "../../src/cli/demo/scripted-model-reply.ts";
import type { ModelRequest } from "../../src/cli/demo/scripted-model-request.ts";
import type { JournalEntry } from "../../src/contract/journal.ts";
import type { Finding } from "../row.ts";
import { hubOf } from "./home.ts";
import { type Model, roleOf } from "./model.ts";
import type { Project } from "./project.ts";
import { featureFiles } from "./repositories.ts";
import { assertAccepted, done, signals, startRun } from "./team.ts";
import { until } from "./waiting.ts";

/** The planner reads and plans, an implementer writes two files and hands in, and the reviewer reads and accepts. */
const REQUESTS_IN_A_ROW = 7;

/** In milliseconds from the command, less the model's time along the run's longest chain of requests. */
export interface RunTimes {
  readonly untilInFiles: number;
  readonly untilConfirmed: number;
  /** Until its directories are back in the cache. The user has the report by then. */
  readonly untilTidied: number;
  /** What the check took in the check directory. */
  readonly check: number;
  /** The time that the run spent in each state, with the model's. */
  readonly states: Record<string, number>;
}

/** Runs a team whose every step adds a module and its test. The change stays in the project, as the next run's base. */
export async function timeRun(
  project: Project,
  model: Model,
  { steps, requestMs }: { steps: number; requestMs: number },
): Promise<RunTimes> {
  const names = Array.from({ length: steps }, () => `added-${randomUUID().slice(0, 8)}`);
  model.play(async (request) => {
    if (roleOf(request)) await delay(requestMs);
    return replyTo(request, names);
  });
  const run = await startRun(project, "team", "Add modules that double a number");
  const isInFiles = (): boolean =>
    names.every((name) => existsSync(join(project.directory, `src/${name}.js`)));
  const [inFilesAt, status] = await Promise.all([
    until("the change", () => isInFiles() && Date.now(), 10),
    run.ended({ keepsChange: true }),
  ]);
  assertAccepted(status);

  const hub = await hubOf(project.sandbox);
  const { events } = await hub.call("journal_events", { id: status.runId, limit: 500 }, { as: "person" });
  const moves = events.filter(({ actorId, state }) => actorId === status.runId && state);
  const accepted = moves.find(({ state }) => state === "final-acceptance-pass");
  assert.ok(accepted && moves.some(({ state }) => state?.endsWith("confirming")));
  const own = (at = Number.NaN): number => at - run.startedAt - REQUESTS_IN_A_ROW * requestMs;
  return {
    untilInFiles: own(inFilesAt),
    untilConfirmed: own(accepted.at),
    untilTidied: own(moves.at(-1)?.at),
    check: status.checks[0]?.durationMs ?? Number.NaN,
    states: timeInStates(moves, run.startedAt),
  };
}

/** Where the time of two kinds of run goes. */
export function profileOf(runs: readonly RunTimes[], baseline: readonly RunTimes[], what: string): Finding[] {
  return Object.keys(runs[0]?.states ?? {}).map((state) => ({
    what: `profile of ${what}: ${state}`,
    unit: "ms",
    samples: runs.map(({ states }) => states[state] ?? 0),
    baseline: baseline.map(({ states }) => states[state] ?? 0),
  }));
}

function timeInStates(moves: readonly JournalEntry[], startedAt: number): Record<string, number> {
  const times: Record<string, number> = {};
  let last: Pick<JournalEntry, "at" | "state"> = { at: startedAt, state: "starting" };
  for (const move of moves) {
    const { state = "", at } = last;
    times[state] = (times[state] ?? 0) + move.at - at;
    last = move;
  }
  return times;
}

function replyTo(request: ModelRequest, names: readonly string[]): Reply {
  const read = call("read", { filePath: "package.json" });
  const steps = names.map((id) => ({
    id,
    title: `Add ${id}`,
    instructions: `Write the module ${id}.`,
    files: Object.keys(featureFiles(id)),
  }));
  const name = names.find((each) => request.text.includes(`Write the module ${each}`)) ?? "";
  const writes = Object.entries(featureFiles(name)).map(([filePath, content]) =>
    call("write", { filePath, content }),
  );
  const role = roleOf(request);
  if (!role) return say("The team has started.");
  const replies = {
    planner: [read, say(done({ note: "Independent steps.", steps }))],
    implementer: [...writes, say(done({ note: "Added, with a test." }))],
    reviewer: [read, say(signals.reviewer)],
  };
  return replies[role][request.step] ?? say("Nothing is left to do.");
}
