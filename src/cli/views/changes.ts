import { allInert } from "../../contract/inert.ts";
import { checkLabel, confirmationLabels, runLabel, testCounts, workerLabel } from "../../contract/labels.ts";
import type { CheckStatus, RunStatus, StepStatus, WorkerStatus } from "../../contract/status.ts";
import { dollars, inlineQuotes, oneLine, titleOf } from "../../contract/text.ts";
import { shownTests } from "./tests.ts";

const LONGEST_NOTE = 160;

/** One line for each thing that has changed, for output that cannot be redrawn. */
export function changesBetween(before: RunStatus | undefined, after: RunStatus): string[] {
  const known = before ? statementsOf(before) : new Map<string, Statement>();
  return [...statementsOf(after)]
    .filter(([subject, { gist }]) => known.get(subject)?.gist !== gist)
    .map(([, { gist, aside = "" }]) => gist + aside);
}

/** Only a change of the gist is shown. */
interface Statement {
  gist: string;
  aside?: string;
}

type Entry = [subject: string, statement: Statement];

/** In this order: what has ended, the stage that follows from it, and what is now under way. */
function statementsOf(status: RunStatus): Map<string, Statement> {
  const run = allInert(status);
  const rework = run.round > 0 ? ` (rework ${run.round} of ${run.detail?.maxRounds})` : "";
  const confirmation = run.detail?.confirmation;
  const workers = run.workers.filter((worker) => workerLabel(worker).words !== "ready");
  const hasEnded = (worker: WorkerStatus): boolean => workerLabel(worker).tone === "good";
  const stepsIn = (state: StepStatus["state"]): Entry[] =>
    run.steps
      .filter((step) => step.state === state)
      .map(({ id, title }) => [`step ${id}`, { gist: `  step ${state}: ${line(title)}` }]);

  return new Map<string, Statement>([
    ["task", { gist: `${run.runId}: ${titleOf(run.task, LONGEST_NOTE)}` }],
    ...workers.filter(hasEnded).map((worker) => onWorker(worker, worker.lastNote)),
    ...stepsIn("built"),
    ...stepsIn("dropped"),
    ...stepsIn("merged"),
    ...run.checks.filter(({ status }) => status !== "pending").flatMap((check) => onCheck(check, run)),
    ...(confirmation ? [entry(`  checks: ${confirmationLabels[confirmation.status].words}`)] : []),
    ...(run.detail?.findings ?? []).map((finding) => entry(`  finding: ${line(finding)}`)),
    ["stage", { gist: `Stage: ${runLabel(run).words}${rework}` }],
    ...(run.queue ? [entry(`  ${line(run.queue.waitsFor)}`)] : []),
    ...stepsIn("working"),
    ...workers.filter((worker) => !hasEnded(worker)).map((worker) => onWorker(worker)),
    ...run.attentionItems.map(({ reason }) => entry(`  attention: ${line(inlineQuotes(reason))}`)),
  ]);
}

function onWorker(worker: WorkerStatus, note?: string): Entry {
  const { alias, model, usage } = worker;
  const gist = `  ${line(alias)} ${workerLabel(worker).words} on ${line(model)}`;
  const aside = (usage.cost > 0 ? ` (${dollars(usage.cost)})` : "") + (note ? `: ${line(note)}` : "");
  return [`worker ${alias}`, { gist, aside }];
}

function onCheck(check: CheckStatus, run: RunStatus): Entry[] {
  const counts = testCounts(check);
  return [
    entry(`  check ${checkLabel(check, run).words}: ${line(check.command)}${counts && ` (${counts})`}`),
    ...shownTests(check).map(({ words }) => entry(`    ${line(words)}`)),
  ];
}

function entry(gist: string): Entry {
  return [gist, { gist }];
}

function line(text: string): string {
  return oneLine(text, LONGEST_NOTE);
}
