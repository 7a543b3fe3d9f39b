import stringWidth from "string-width";
import { allInert } from "../../contract/inert.ts";
import {
  checkLabel,
  confirmationLabels,
  currentStage,
  elapsedMs,
  type Label,
  marks,
  runLabel,
  shortUsage,
  stageLabel,
  stepLabel,
  type Tone,
  testCounts,
  workerLabel,
} from "../../contract/labels.ts";
import { type CheckStatus, isOver, type RunStatus, type StepStatus } from "../../contract/status.ts";
import { duration, oneLine, titleOf } from "../../contract/text.ts";
import { usageFigures } from "../../contract/usage-figures.ts";
import { table, truncated, wrapped } from "../terminal/layout.ts";
import type { Colors } from "../terminal/printer.ts";
import { whereLines } from "./cluster.ts";
import { shownTests } from "./tests.ts";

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
const SHOWN_QUEUED = 3;
const LIVE_TEXT_LINES = 6;
const CELL = 200;

const colorOf = { waiting: "dim", active: "cyan", good: "green", warning: "yellow", bad: "red" } as const;

/** A run at a glance: its stage, workers, steps and checks, and what needs attention. */
export function frameOf(status: RunStatus, canvas: Canvas): string[] {
  const run = allInert(status);
  const { colors, width } = canvas;
  const section = (title: string, lines: string[]): string[] =>
    lines.length > 0 ? ["", colors.bold(title), ...lines] : [];
  return [
    truncated(`${colors.bold(run.runId)}  ${titleOf(run.task, CELL)}`, width),
    ...stageLines(run, canvas).map((line) => truncated(line, width)),
    truncated(colors.dim(totals(run, canvas)), width),
    ...whereLines(run).map((line) => truncated(colors.dim(line), width)),
    ...section("Workers", workers(run, canvas)),
    ...section("Steps", steps(run, canvas)),
    ...section("Checks", checks(run, canvas)),
    ...section("Review findings", findings(run, canvas)),
    ...section("Queue", queue(run, canvas)),
    ...section("Needs attention", attention(run, canvas)),
  ];
}

export function badge({ words, tone }: Label, canvas: Canvas): string {
  return canvas.colors[colorOf[tone]](`${markOf(tone, canvas)} ${words}`);
}

function markOf(tone: Tone, { live, now }: Canvas): string {
  return tone === "active" && live ? spinner.charAt((now / SPIN_MS) % spinner.length) : marks[tone];
}

/** The stages of a run that is moving, on as many lines as they need. For any other run, its status. */
function stageLines(run: RunStatus, canvas: Canvas): string[] {
  const label = runLabel(run);
  const stage = currentStage(run);
  if (run.queue)
    return [
      `${badge(label, canvas)} as number ${run.queue.position}`,
      ...wrapped(run.queue.waitsFor, canvas.width),
    ];
  if (!stage || isOver(run)) return [badge(label, canvas)];
  if (label.tone !== "active") return [badge({ ...label, words: `${label.words} in ${stage.name}` }, canvas)];
  const lines: string[] = [];
  for (const each of run.stages) {
    const next = badge(stageLabel(each, run), canvas);
    const longer = lines.length > 0 ? `${lines.at(-1)}${canvas.colors.dim(" ─ ")}${next}` : undefined;
    if (longer && stringWidth(longer) <= canvas.width) lines.splice(-1, 1, longer);
    else lines.push(next);
  }
  return lines;
}

function totals({ workflow, usage, round, detail }: RunStatus, { now }: Canvas): string {
  if (!detail) return usageFigures(usage).join(" · ");
  const took = duration(elapsedMs(detail, now));
  const rework = round > 0 ? [`rework ${round} of ${detail.maxRounds}`] : [];
  return [`workflow ${workflow}`, took, ...usageFigures(usage), ...rework].join(" · ");
}

function workers(run: RunStatus, canvas: Canvas): string[] {
  const { colors, width } = canvas;
  const rows = run.workers.map((worker) => [
    oneLine(worker.alias, CELL),
    badge(padded(workerLabel(worker)), canvas),
    oneLine(worker.model, CELL),
    shortUsage(worker.usage).padEnd("$0.0000".length),
    worker.action
      ? oneLine(worker.action, CELL)
      : worker.lastNote
        ? colors.dim(oneLine(worker.lastNote, CELL))
        : "",
  ]);
  return table(rows, width, "  ");
}

/** Keeps the columns from jumping as a state changes. */
function padded({ words, tone }: Label): Label {
  return { words: words.padEnd("accepted".length), tone };
}

function steps(run: RunStatus, canvas: Canvas): string[] {
  const rank = ({ state }: StepStatus): number =>
    ["working", "merging", "waiting", "built", "merged", "dropped"].indexOf(state);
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
  const { colors, width } = canvas;
  const rows = run.checks.map((check) => {
    const took = check.durationMs === undefined ? "" : `${(check.durationMs / 1000).toFixed(1)} s`;
    const figures = [testCounts(check), took].filter(Boolean).join(" · ");
    return [
      badge(padded(checkLabel(check, run)), canvas),
      oneLine(check.command, CELL),
      figures && colors.dim(figures),
    ];
  });
  const testsOf = (check?: CheckStatus): string[] =>
    (check ? shownTests(check) : []).map(({ words, tone }) =>
      truncated(`    ${colors[colorOf[tone]](words)}`, width),
    );
  const confirmation = run.detail?.confirmation;
  return [
    ...table(rows, width, "  ").flatMap((row, index) => [row, ...testsOf(run.checks[index])]),
    ...(confirmation
      ? [truncated(`  ${badge(confirmationLabels[confirmation.status], canvas)}`, width)]
      : []),
  ];
}

function findings(run: RunStatus, canvas: Canvas): string[] {
  const found = isOver(run) ? [] : (run.detail?.findings ?? []);
  return shortened(
    found.flatMap((finding) => bulleted("-", finding, canvas)),
    canvas,
  );
}

function queue({ upcoming = [] }: RunStatus, { colors, width }: Canvas): string[] {
  const rows = upcoming
    .slice(0, SHOWN_QUEUED)
    .map(({ runId, task }, index) => [`${index + 1}.`, runId, task]);
  const more = upcoming.length - rows.length;
  return [...table(rows, width, "  "), ...(more > 0 ? [colors.dim(`  and ${more} more`)] : [])];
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
