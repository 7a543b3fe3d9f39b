import { allInert } from "../../contract/inert.ts";
import { type Label, type Tone, workerLabel } from "../../contract/labels.ts";
import { isOver, type RunStatus, type StepStatus } from "../../contract/status.ts";
import { dollars, duration, oneLine } from "../../contract/text.ts";
import { table, truncated, wrapped } from "../terminal/layout.ts";
import type { Colors } from "../terminal/printer.ts";
import { checkLabel, spending, stageOf, stepLabel } from "./words.ts";

export interface Canvas {
  readonly colors: Colors;
  readonly width: number;
  readonly now: number;
  /** Set for a frame that is redrawn: it has a spinner, and leaves out enough to fit on a screen. */
  readonly live?: boolean;
}

export const SPIN_MS = 120;
const spinner = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const LIVE_STEPS = 6;
const LIVE_TEXT_LINES = 6;
const CELL = 200;

const looks = {
  waiting: { mark: "○", color: "dim" },
  active: { mark: "●", color: "cyan" },
  good: { mark: "✓", color: "green" },
  warning: { mark: "!", color: "yellow" },
  bad: { mark: "✗", color: "red" },
} as const;

/** The stages of a run that is moving, and the states of its chart that belong to each. */
const pipeline = [
  { name: "plan", states: ["planning"] },
  { name: "implement", states: ["implementing"] },
  { name: "check", states: ["checking"] },
  { name: "review", states: ["reviewing", "verifying"] },
  { name: "land", states: ["landing"] },
];

/** A run at a glance: its stage, workers, steps and checks, and what needs attention. */
export function frameOf(status: RunStatus, canvas: Canvas): string[] {
  const run = allInert(status);
  const { colors, width } = canvas;
  const section = (title: string, lines: string[]): string[] =>
    lines.length > 0 ? ["", colors.bold(title), ...lines] : [];
  return [
    truncated(`${colors.bold(run.runId)}  ${oneLine(run.task, CELL)}`, width),
    truncated(stageLine(run, canvas), width),
    truncated(colors.dim(totals(run, canvas)), width),
    ...section("Workers", workers(run, canvas)),
    ...section("Steps", steps(run, canvas)),
    ...section("Checks", checks(run, canvas)),
    ...section("Review findings", findings(run, canvas)),
    ...section("Needs attention", attention(run, canvas)),
  ];
}

export function badge({ words, tone }: Label, canvas: Canvas): string {
  return canvas.colors[looks[tone].color](`${markOf(tone, canvas)} ${words}`);
}

function markOf(tone: Tone, { live, now }: Canvas): string {
  return tone === "active" && live ? spinner.charAt((now / SPIN_MS) % spinner.length) : looks[tone].mark;
}

function stageLine(run: RunStatus, canvas: Canvas): string {
  const stage = stageOf(run);
  const reached = pipeline.findIndex(({ states }) => states.includes(stage.words));
  if (reached < 0) return badge(stage, canvas);
  const toneAt = (index: number): Tone => (index < reached ? "good" : index > reached ? "waiting" : "active");
  return pipeline
    .map(({ name }, index) => badge({ words: name, tone: toneAt(index) }, canvas))
    .join(canvas.colors.dim(" ─ "));
}

function totals({ usage, round, detail }: RunStatus, { now }: Canvas): string {
  if (!detail) return spending(usage);
  const took = duration((detail.endedAt ? Date.parse(detail.endedAt) : now) - Date.parse(detail.startedAt));
  const rework = round > 0 ? [`rework ${round} of ${detail.maxRounds}`] : [];
  return [took, spending(usage), ...rework].join(" · ");
}

function workers(run: RunStatus, canvas: Canvas): string[] {
  const { colors, width } = canvas;
  const rows = run.workers.map((worker) => [
    oneLine(worker.alias, CELL),
    badge(padded(workerLabel(worker)), canvas),
    oneLine(worker.model, CELL),
    dollars(worker.usage.cost).padEnd("$0.0000".length),
    worker.lastNote ? colors.dim(oneLine(worker.lastNote, CELL)) : "",
  ]);
  return table(rows, width, "  ");
}

/** Keeps the columns from jumping as a state changes. */
function padded({ words, tone }: Label): Label {
  return { words: words.padEnd("accepted".length), tone };
}

function steps(run: RunStatus, canvas: Canvas): string[] {
  const rank = ({ state }: StepStatus): number => ["working", "merging", "waiting", "merged"].indexOf(state);
  const kept = run.steps.toSorted((a, b) => rank(a) - rank(b)).slice(0, canvas.live ? LIVE_STEPS : undefined);
  const rows = run.steps
    .filter((step) => kept.includes(step))
    .map(({ state, title, worker }) => [
      badge(padded(stepLabel(state, run)), canvas),
      oneLine(title, 60),
      worker ? canvas.colors.dim(oneLine(worker, CELL)) : "",
    ]);
  const merged = run.steps.filter(({ state }) => state === "merged").length;
  const more = run.steps.length - kept.length;
  const rest = more > 0 ? [`  and ${more} more; ${merged} of ${run.steps.length} are merged`] : [];
  return [...table(rows, canvas.width, "  "), ...rest.map(canvas.colors.dim)];
}

function checks(run: RunStatus, canvas: Canvas): string[] {
  const rows = run.checks.map((check) => [
    badge(padded(checkLabel(check, run)), canvas),
    oneLine(check.command, CELL),
    check.durationMs === undefined ? "" : canvas.colors.dim(`${(check.durationMs / 1000).toFixed(1)} s`),
  ]);
  return table(rows, canvas.width, "  ");
}

function findings(run: RunStatus, canvas: Canvas): string[] {
  const found = isOver(run) ? [] : (run.detail?.findings ?? []);
  return shortened(
    found.flatMap((finding) => bulleted("-", finding, canvas)),
    canvas,
  );
}

function attention(run: RunStatus, canvas: Canvas): string[] {
  const { colors, width } = canvas;
  const paint = { info: colors.cyan, warning: colors.yellow, critical: colors.red };
  return run.attentionItems.flatMap(({ severity, reason, advice }) => [
    ...shortened(bulleted(paint[severity]("!"), reason, canvas), canvas),
    ...wrapped(advice, width, "    ").map(colors.dim),
  ]);
}

function bulleted(bullet: string, text: string, { width }: Canvas): string[] {
  return wrapped(text, width, "    ").map((line, index) => (index > 0 ? line : `  ${bullet} ${line.trim()}`));
}

function shortened(lines: string[], { live, colors }: Canvas): string[] {
  if (!live || lines.length <= LIVE_TEXT_LINES) return lines;
  return [...lines.slice(0, LIVE_TEXT_LINES - 1), colors.dim("    … `team-relay status` has the rest")];
}
