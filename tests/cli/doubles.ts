import { Writable } from "node:stream";
import { createPrinter } from "../../src/cli/terminal/printer.ts";
import { RunStatus } from "../../src/contract/status.ts";

export const startedAt = Date.parse("2026-01-01T12:00:00Z");

export const worker = (alias, fields = {}) => ({
  alias,
  role: alias.replace(/-\d+$/, ""),
  state: "progress",
  health: "ok",
  model: "acme/large",
  usage: { cost: 0.25, tokens: 1000 },
  directory: `/worktrees/${alias}`,
  ...fields,
});

export const item = (kind, suggestedAction, fields = {}) => ({
  kind,
  severity: "critical",
  reason: `The reason of ${kind}.`,
  advice: `The advice on ${kind}.`,
  suggestedAction,
  ...fields,
});

const team = {
  planning: "plan",
  implementing: "implement",
  checking: "check",
  reviewing: "review",
  landing: "land",
};

/** The stages of a run that is in this one, from their kinds by name. */
export const stagesIn = (current, kinds: Record<string, string> = team) =>
  Object.entries(kinds).map(([name, kind], index) => ({
    name,
    kind,
    state: name === current ? "current" : index < Object.keys(kinds).indexOf(current) ? "done" : "waiting",
  }));

/** A status that the contract accepts, of a run whose implementer is at work. */
export const status = ({ detail = {}, ...fields }: Record<string, unknown> = {}) =>
  RunStatus.parse({
    runId: "run-1",
    roomCode: "123456",
    task: "Fix the sum",
    status: "in_progress",
    summary: "Stage implementing.",
    state: { progress: "implementing" },
    workflow: "team",
    stages: stagesIn("implementing"),
    managerSessionID: "ses_manager",
    workers: [worker("planner", { state: "done", lastNote: "One step." }), worker("implementer")],
    steps: [{ id: "a", title: "Add instead of subtracting", state: "working", worker: "implementer" }],
    checks: [{ command: "npm test", status: "pending" }],
    round: 0,
    usage: { cost: 0.5, tokens: 2000 },
    attentionItems: [],
    recommendedActions: [],
    policyDecisions: [],
    interventionOutcomes: [],
    recentEvents: [],
    nextStep: "Wait.",
    ...fields,
    detail: {
      project: "/project",
      startedAt: new Date(startedAt).toISOString(),
      maxRounds: 3,
      findings: [],
      possibleActions: [],
      windingDown: false,
      ...(detail as object),
    },
  });

export const blocked = (by, attentionItems, fields = {}) =>
  status({ status: "blocked", state: { blocker: by }, attentionItems, ...fields });

export const accepted = (detail = {}) =>
  status({
    status: "completed",
    state: "final-acceptance-pass",
    outcome: "applied",
    detail: { report: "It was accepted.", ...detail },
  });

export const notApplied = () =>
  status({
    status: "completed",
    state: "final-acceptance-pass",
    outcome: "not_applied",
    stages: stagesIn("landing"),
    workers: [worker("reviewer", { state: "final-acceptance-pass" })],
    detail: { report: "Not applied: it is not in your files.\nIt collides." },
  });

/** A check with a new failure, an old one, and a test that is gone. */
export const failingCheck = {
  ...{ command: "npm test", status: "failed", exitCode: 1, output: "Red.", durationMs: 1500 },
  tests: { passed: 197, failed: 2, skipped: 1 },
  ...{ newFailures: 1, oldFailures: 1 },
  comparison: {
    newFailures: [{ name: "sum > adds", message: "2 !== 9" }],
    oldFailures: [{ name: "dates > leap year", message: "" }],
    ...{ missing: ["sum > of none"], fixed: [], flaky: [], unproven: [], unlisted: 0 },
  },
};

/** A printer that keeps what it is given. With `columns` it passes for a terminal. */
export function recorder({ columns = 0, env = {} } = {}) {
  let written = "";
  const stream = new Writable({
    write(chunk, _, done) {
      written += chunk;
      done();
    },
  });
  if (columns) Object.assign(stream, { isTTY: true, columns, rows: 50 });
  return { ...createPrinter(stream, env), written: () => written };
}

/** A hub with one run. `react` sees every call other than a read, and may return the run's next status. */
export function fakeHub(first, react: (name, input) => unknown = () => undefined) {
  let current = first;
  const calls = [];
  const listeners = new Set<(event, data) => void>();
  const become = (next) => {
    current = next;
    for (const listener of listeners) listener("change", { [next.runId]: 1 });
  };
  return {
    calls,
    listeners,
    become,
    async call(name, input) {
      if (name === "team_status") return current;
      calls.push({ name, ...input });
      const next = react(name, input);
      if (next) become(next);
      return { changed: "Done." };
    },
    async follow(_path, signal, listener) {
      listeners.add(listener);
      signal.addEventListener("abort", () => listeners.delete(listener));
    },
  };
}
