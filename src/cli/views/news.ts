import type { RunStatus } from "../../contract/status.ts";
import { dollars, oneLine } from "../../contract/text.ts";
import { allInert } from "../terminal/inert.ts";
import { checkLabel, stageOf, workerLabel } from "./words.ts";

const LONGEST_NOTE = 160;

/** One line for each thing that has changed, for a reader that cannot be redrawn. */
export function newsBetween(before: RunStatus | undefined, after: RunStatus): string[] {
  const known = before ? statementsOf(before) : new Map<string, Statement>();
  return [...statementsOf(after)]
    .filter(([subject, { gist }]) => known.get(subject)?.gist !== gist)
    .map(([, { gist, aside = "" }]) => gist + aside);
}

/** Only a change of the gist is news. */
interface Statement {
  gist: string;
  aside?: string;
}

function statementsOf(status: RunStatus): Map<string, Statement> {
  const run = allInert(status);
  const line = (text: string): string => oneLine(text, LONGEST_NOTE);
  const statements = new Map<string, Statement>([["task", { gist: `${run.runId}: ${line(run.task)}` }]]);
  const state = (subject: string, gist: string, aside?: string): void =>
    void statements.set(subject, { gist, aside });

  for (const worker of run.workers) {
    const { words, tone } = workerLabel(worker);
    if (words === "ready") continue;
    const note = tone === "good" && worker.lastNote ? `: ${line(worker.lastNote)}` : "";
    const aside = worker.usage.cost > 0 ? ` (${dollars(worker.usage.cost)})${note}` : note;
    state(`worker ${worker.alias}`, `  ${line(worker.alias)} ${words} on ${line(worker.model)}`, aside);
  }
  for (const step of run.steps) state(`step ${step.id}`, `  step ${step.state}: ${line(step.title)}`);
  for (const check of run.checks.filter(({ status }) => status !== "pending"))
    state(`check ${check.command}`, `  check ${checkLabel(check, run).words}: ${line(check.command)}`);
  for (const finding of run.detail?.findings ?? [])
    state(`finding ${finding}`, `  finding: ${line(finding)}`);
  for (const { reason, requestId } of run.attentionItems)
    state(`attention ${requestId} ${reason}`, `  attention: ${line(reason.replace(/\n> ?/g, " "))}`);

  const rework = run.round > 0 ? ` (rework ${run.round} of ${run.detail?.maxRounds})` : "";
  state("stage", `Stage: ${stageOf(run).words}${rework}`);
  return statements;
}
