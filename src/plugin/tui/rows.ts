import { needsUser } from "../../contract/dashboard.ts";
import { inert } from "../../contract/inert.ts";
import {
  checkLabel,
  type Label,
  marks,
  runLabel,
  stageLabel,
  stepLabel,
  type Tone,
  workerLabel,
} from "../../contract/labels.ts";
import { isOver, type RunStatus, type WorkerStatus } from "../../contract/status.ts";
import { inlineQuotes, oneLine, titleOf } from "../../contract/text.ts";
import { usageFigures } from "../../contract/usage-figures.ts";

/** The names of colours in OpenCode's theme. */
export type Colour = "text" | "textMuted" | "info" | "success" | "warning" | "error";

export interface Row {
  text: string;
  colour: Colour;
  isTitle?: boolean;
  /** Set flush right. */
  aside?: { text: string; colour: Colour };
  /** The session that a click opens. */
  sessionID?: string;
}

const MOST_ITEMS = 3;
const MOST_CHECKS = 3;
const MOST_QUEUED = 3;
const MOST_STEPS = 5;
const FINISHED = ["merged", "built", "dropped"];
/** What fits on a line of OpenCode's sidebar, whose width is fixed. */
const COLUMNS = 36;

const colourOfTone: Record<Tone, Colour> = {
  waiting: "textMuted",
  active: "info",
  good: "success",
  warning: "warning",
  bad: "error",
};

/** A session's runs and then their project's queue. A run that only waits for its turn is a line of that. */
export function sidebarRows(runs: RunStatus[]): Row[] {
  const upcoming = runs.find((run) => run.upcoming)?.upcoming ?? [];
  const isListed = ({ runId, attentionItems }: RunStatus): boolean =>
    attentionItems.length === 0 && upcoming.some((each) => each.runId === runId);
  return [...runs.filter((run) => !isListed(run)).flatMap(rowsOf), ...queueRows(upcoming)];
}

function queueRows(upcoming: NonNullable<RunStatus["upcoming"]>): Row[] {
  if (upcoming.length === 0) return [];
  const aside = { text: `${upcoming.length} waiting`, colour: "textMuted" } as const;
  const tasks = upcoming.slice(0, MOST_QUEUED).map(
    ({ task }, index): Row => ({
      text: inert(oneLine(`${index + 1}. ${task}`, COLUMNS)),
      colour: "textMuted",
    }),
  );
  return [{ text: "Queue", colour: "text", isTitle: true, aside }, ...tasks];
}

/** One run, as the sidebar shows it. */
export function rowsOf(run: RunStatus): Row[] {
  const { runId, task, outcome, workers, steps, usage, attentionItems } = run;
  const finished = steps.filter(({ state }) => FINISHED.includes(state)).length;
  const figures = usageFigures(usage).slice(0, 2);
  if (steps.length > 1) figures.push(`${finished}/${steps.length} steps`);

  const rows: Row[] = [
    { text: "Team", colour: "text", isTitle: true, aside: asideOf(runLabel(run)) },
    { text: titleOf(task, 70), colour: "textMuted" },
    ...(outcome === "not_applied" ? notApplied(runId) : []),
    ...(isOver(run) ? [] : stagesOf(run)),
    ...(isOver(run) ? [] : planOf(run)),
    ...workers.flatMap(workerRows),
    ...checksOf(run),
    { text: figures.join(" · "), colour: "textMuted" },
    ...attentionItems.slice(0, MOST_ITEMS).flatMap((item): Row[] => [
      {
        text: `! ${oneLine(inlineQuotes(item.reason), 140)}`,
        colour: needsUser(item) ? "warning" : "text",
      },
      { text: oneLine(item.advice, 140), colour: "textMuted" },
    ]),
  ];
  const more = attentionItems.length - MOST_ITEMS;
  if (more > 0) rows.push({ text: `! and ${more} more`, colour: "warning" });
  return rows.map((row) => ({ ...row, text: inert(row.text) }));
}

function asideOf({ words, tone }: Label): Row["aside"] {
  return { text: words, colour: colourOfTone[tone] };
}

function notApplied(runId: string): Row[] {
  return [
    { text: "! The change is not in your files.", colour: "warning" },
    { text: `/team-land ${runId} lands it.`, colour: "textMuted" },
  ];
}

/** Split into lines here, since the TUI would wrap between a mark and its name, even at a no-break space. */
function stagesOf(run: RunStatus): Row[] {
  const lines: string[] = [];
  for (const stage of run.stages) {
    const marked = `${marks[stageLabel(stage, run).tone]} ${stage.name}`;
    const longer = `${lines.at(-1)}  ${marked}`;
    if (lines.length > 0 && longer.length <= COLUMNS) lines.splice(-1, 1, longer);
    else lines.push(marked);
  }
  return lines.map((text) => ({ text, colour: "textMuted" }));
}

/** A long plan is shown from the first step that is not finished. */
function planOf(run: RunStatus): Row[] {
  const { steps, stages } = run;
  // Without a plan, the one step is the task itself.
  if (steps.length < 2 && !stages.some(({ kind }) => kind === "plan")) return [];
  const open = steps.findIndex(({ state }) => !FINISHED.includes(state));
  const first = Math.max(0, Math.min(open < 0 ? steps.length : open, steps.length - MOST_STEPS));
  return steps.slice(first, first + MOST_STEPS).map(({ state, title }) => {
    const { tone } = stepLabel(state, run);
    return {
      text: `  ${marks[tone]} ${oneLine(title, COLUMNS - 4)}`,
      colour: tone === "active" ? "text" : "textMuted",
    };
  });
}

function workerRows(worker: WorkerStatus): Row[] {
  const { alias, action, sessionID } = worker;
  const rows: Row[] = [
    { text: `• ${alias}`, colour: "text", aside: asideOf(workerLabel(worker)), sessionID },
  ];
  if (action) rows.push({ text: `  ${oneLine(action, COLUMNS - 2)}`, colour: "textMuted", sessionID });
  return rows;
}

/** The checks that have run, those that did not pass first. */
function checksOf(run: RunStatus): Row[] {
  return run.checks
    .filter(({ status }) => status !== "pending")
    .toSorted((one, other) => Number(one.status === "passed") - Number(other.status === "passed"))
    .slice(0, MOST_CHECKS)
    .map((check) => {
      const { words, tone } = checkLabel(check, run);
      const { passed = 0, failed = 0 } = check.tests ?? {};
      const count = check.status === "passed" ? passed : failed;
      const aside = asideOf({ words: count > 0 ? `${count} ${words}` : words, tone });
      return { text: oneLine(check.command, 20), colour: "textMuted", aside };
    });
}
