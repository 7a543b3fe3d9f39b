import { needsUser } from "../../contract/dashboard.ts";
import { inert } from "../../contract/inert.ts";
import { type Tone, workerLabel } from "../../contract/labels.ts";
import type { RunStatus } from "../../contract/status.ts";
import { inlineQuotes, oneLine } from "../../contract/text.ts";
import { usageFigures } from "../../contract/usage.ts";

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

const colourOfStatus: Record<RunStatus["status"], Colour> = {
  ready: "info",
  in_progress: "info",
  blocked: "warning",
  paused: "warning",
  completed: "success",
  failed: "error",
  canceled: "textMuted",
};

const colourOfTone: Record<Tone, Colour> = {
  waiting: "textMuted",
  active: "info",
  good: "success",
  warning: "warning",
  bad: "warning",
};

/** One run, as the sidebar shows it. */
export function rowsOf(run: RunStatus): Row[] {
  const { task, status, state, workers, steps, usage, attentionItems } = run;
  const stage = status === "in_progress" ? (Object.values(state)[0] ?? "") : status;
  const merged = steps.filter((step) => step.state === "merged").length;
  const figures = usageFigures(usage).slice(0, 2);
  if (steps.length > 1) figures.push(`${merged}/${steps.length} steps`);

  const rows: Row[] = [
    { text: "Team", colour: "text", isTitle: true, aside: { text: stage, colour: colourOfStatus[status] } },
    { text: oneLine(task, 70), colour: "textMuted" },
    ...workers.map((worker): Row => {
      const { words, tone } = workerLabel(worker);
      return {
        text: `• ${worker.alias}`,
        colour: "text",
        aside: { text: words, colour: colourOfTone[tone] },
        sessionID: worker.sessionID,
      };
    }),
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
