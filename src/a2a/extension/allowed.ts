import { z } from "zod";
import { FailureRecord } from "../../contract/failures.ts";
import type { JournalEntry } from "../../contract/journal.ts";
import { checksOnChange, verdictsOnChange } from "../../machines/run/judgements.ts";
import type { Run } from "../../machines/run/run.ts";
import { usageOf } from "../../machines/run/spending.ts";
import { runIdOf, type Task } from "../../machines/task/task.ts";
import type { Worker } from "../../machines/worker/worker.ts";
import { adviceFor } from "../../relay/runs/view/advice.ts";
import { outcomeOf } from "../../relay/runs/view/outcome.ts";
import { describeStages } from "../../relay/runs/view/view.ts";
import { withoutPaths } from "../../relay/tasks/without-paths.ts";

// Contexts and events hold paths, permission rules, commands' output and what users wrote. A caller gets only
// the fields that are named here, so a field that a chart gains later stays private until it is added.

export function allowedContext(machine: string, context: unknown): object {
  if (machine === "task") return ofTask(context as Task);
  return machine === "run" ? ofRun(context as Run) : ofWorker(context as Worker);
}

function ofTask(task: Task): object {
  const { contextId, skill, sessionID, replayOf, generation, hostAway, status } = task;
  return {
    contextId,
    skill,
    sessionId: sessionID,
    runId: runIdOf(task),
    replayOf,
    generation,
    hostAway,
    status: status.state,
    failure: status.failure ?? null,
  };
}

function ofRun(run: Run): object {
  const { managerSessionID, round, maxRounds, hostAway } = run;
  const verdicts = verdictsOnChange(run);
  return {
    managerSessionId: managerSessionID,
    workflow: run.workflow.name,
    stages: describeStages(run),
    round,
    maxRounds,
    hostAway,
    steps: run.steps.map(({ id, title, state, worker, dependsOn }) => ({
      id,
      title: withoutPaths(run, title),
      state,
      worker,
      dependsOn,
    })),
    checks: checksOnChange(run).map(({ command, status, tests }) => ({
      command: withoutPaths(run, command),
      status,
      tests,
    })),
    attention: adviceFor(run).attentionItems.map(({ kind, severity, targetAlias }) => ({
      kind,
      severity,
      targetAlias,
    })),
    verdict:
      (verdicts.find(({ verdict }) => verdict === "changes-requested") ?? verdicts[0])?.verdict ?? null,
    outcome: outcomeOf(run) === "not_applied" ? "not_applied" : (run.end?.outcome ?? null),
    usage: usageOf(run),
  };
}

function ofWorker({ runId, alias, role, model, generation, trouble, failure }: Worker): object {
  return { runId, alias, role, model, generation, trouble: trouble?.kind ?? null, failure };
}

const kindOnly = z.object({ kind: z.string() });

const eventFields: Record<string, z.ZodType> = {
  generation: z.number(),
  alias: z.string(),
  targetAlias: z.string(),
  by: z.string(),
  code: z.string(),
  news: kindOnly,
  outcome: kindOnly,
  signal: kindOnly,
  status: z.object({ state: z.string() }),
  artifact: z.object({ artifactId: z.string() }),
  failure: FailureRecord,
};

export function allowedEvent({ seq, actorId, kind, type, state, at, data }: JournalEntry): object {
  const fields = Object.entries(eventFields).map(([name, schema]) => [
    name,
    schema.safeParse(data[name]).data,
  ]);
  const allowed = type === "agent.failed" ? FailureRecord.parse(data) : Object.fromEntries(fields);
  return { seq, actorId, kind, type, state, at: new Date(at).toISOString(), data: allowed };
}
