import type { VNode } from "preact";
import { type Label, runLabel } from "../../contract/labels.ts";
import { dotted } from "../../contract/states.ts";
import type { RunStatus } from "../../contract/status.ts";
import { words } from "../format.ts";

const namesOfTone = {
  active: ["progress", "in_progress", "working", "merging", "submitted", "open"],
  review: ["done", "built"],
  good: ["final-acceptance-pass", "completed", "merged", "passed"],
  warn: ["blocker", "blocked", "stalled", "retrying", "waived", "input-required", "auth-required"],
  bad: ["failed", "timed_out", "rejected"],
};

export type Tone = keyof typeof namesOfTone | "quiet";

/** One colour for one meaning, in every chart, track and badge. A dotted state takes its parent's. */
export function toneOf(name: string): Tone {
  const [top = ""] = name.split(".");
  const tones = Object.keys(namesOfTone) as (keyof typeof namesOfTone)[];
  return tones.find((tone) => namesOfTone[tone].includes(top)) ?? "quiet";
}

export function Badge({ name, tone = toneOf(name) }: { name: string; tone?: Tone }): VNode {
  return (
    <span class="badge" data-tone={tone}>
      {words(name).replace(".", " · ")}
    </span>
  );
}

const toneOfLabel: Record<Label["tone"], Tone> = {
  waiting: "quiet",
  active: "active",
  good: "good",
  warning: "warn",
  bad: "bad",
};

export function LabelBadge({ label, tone = toneOfLabel[label.tone] }: { label: Label; tone?: Tone }): VNode {
  return (
    <span class="badge" data-tone={tone}>
      {label.words}
    </span>
  );
}

/** How a run stands. A stage has the colour that it has in the chart. */
export function RunBadge({ run }: { run: Pick<RunStatus, "status" | "state" | "outcome"> }): VNode {
  const tone = run.status === "in_progress" ? toneOf(dotted(run.state)) : undefined;
  return <LabelBadge label={runLabel(run)} tone={tone} />;
}
