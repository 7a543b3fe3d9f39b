import { totalUsage } from "../../contract/usage-figures.ts";
import { act, actOn, type Worker, type WorkerSummary, when, whenOn } from "./worker.ts";

// A worker's ties to its session and to its run.

export const guards = {
  needsSession: when((worker) => worker.sessionID === null),
  isAboutThisSession: whenOn(
    ["session.create.done", "effect.failed"],
    (worker, { key }) => key === worker.joining,
  ),
  lostIdleSession: whenOn(
    "session.deleted",
    (worker, { sessionID }) => sessionID === worker.sessionID && !worker.turn,
  ),
  runIsOutOfDate: when((worker) => JSON.stringify(summarize(worker)) !== JSON.stringify(worker.reported)),
};

export const actions = {
  createSession: act((worker, out) => {
    const { runId, managerSessionID: parentID, agent, access, alias, directory, rules, keepOutOf } = worker;
    const input = {
      runId,
      parentID,
      agent,
      model: worker.model,
      access,
      title: `${alias} (${runId})`,
      directory,
      rules,
      keepOutOf,
    };
    worker.joining = out.execute(worker, runId, { type: "session.create", input });
    worker.trouble = null;
  }),

  takeSession: actOn("session.create.done", (worker, { result: { sessionID } }, out) => {
    worker.sessionID = sessionID;
    worker.joining = null;
    out.note("worker.joined", { alias: worker.alias, sessionID });
  }),

  failToJoin: actOn("effect.failed", (worker, { reason }) => {
    worker.joining = null;
    worker.trouble = { kind: "stuck", reason: `OpenCode did not create its session: ${reason}` };
  }),

  loseSession: act(loseSession),

  reportToRun: act((worker, out) => {
    const { alias, reported } = worker;
    const summary = summarize(worker);
    const { usage } = summary;
    const hasOnlySpent = JSON.stringify({ ...reported, usage }) === JSON.stringify(summary);
    worker.reported = summary;
    out.tell<"run">(
      worker.runId,
      hasOnlySpent ? { type: "worker.spent", alias, usage } : { type: "worker.changed", alias, summary },
    );
  }),
};

export function forgetSession(worker: Worker): void {
  worker.sessionID = null;
  worker.briefed = null;
}

/** The next session takes over the present assignment, so it is told again what interventions have said. */
export function loseSession(worker: Worker): void {
  if (worker.assignment) worker.notes.unshift(...worker.heard.splice(0));
  forgetSession(worker);
}

function summarize(worker: Worker): WorkerSummary {
  return {
    sessionID: worker.sessionID,
    trouble: worker.trouble,
    working: worker.turn?.started ?? false,
    live: worker.unsettled.length > 0,
    lastNote: worker.lastNote,
    usage: totalUsage(Object.values(worker.usage)),
    ...(worker.checkoutChanges && { checkoutChanges: worker.checkoutChanges }),
  };
}
