import { needsUser } from "../../../contract/dashboard.ts";
import type { QueueEntry, QueueList } from "../../../contract/queue.ts";
import { fallsShort, type RunStatus } from "../../../contract/status.ts";
import { inlineQuotes, oneLine, plural, titleOf } from "../../../contract/text.ts";
import { totalUsage, usageFigures } from "../../../contract/usage-figures.ts";
import type { Run } from "../../../machines/run/run.ts";
import type { RunSnapshot } from "../actors.ts";
import { describeLocation } from "../view/outcome.ts";
import { activityOf, type RunView, viewOf } from "../view/view.ts";
import { byOrder, type Place, planQueue, standingOf } from "./plan.ts";

/** The parts of a summary. An entry goes into the first that fits. */
const sections: [heading: string, fits: (entry: QueueEntry) => boolean][] = [
  ["Needs you", ({ standing, outcome }) => /needs_user|paused/.test(standing) || fallsShort(outcome)],
  ["Failed", ({ status }) => status === "failed"],
  ["Canceled", ({ status }) => status === "canceled"],
  ["Undone", ({ outcome }) => outcome === "undone"],
  ["Changed nothing", ({ outcome }) => outcome === "answered" || outcome === "unchanged"],
  ["Landed", ({ status }) => status === "completed"],
  ["Still going", ({ position }) => position === undefined],
  ["Still waiting", () => true],
];
const SHOWN_FIRST = "Landed";
const WAITING_SHOWN = 5;

/** The queue of one project, or of all. `open` holds every open run, queued or not. */
export function listOf(open: RunSnapshot[], ended: RunSnapshot[], project?: string): QueueList {
  const queued = [...ended, ...open].filter(({ context }) => context.queue);
  const projects = project ? [project] : [...new Set(queued.map(({ context }) => context.project))];
  const entries = projects.flatMap((each) => entriesOf(open, ended, each));
  const waitsForWork = projects.some((each) =>
    planQueue(open, each).some(({ wait }) => wait?.behind === "working"),
  );
  const isMoving = waitsForWork || entries.some(({ standing }) => standing === "working");
  return { entries, isMoving, summary: summaryOf(entries) };
}

export function entriesOf(open: RunSnapshot[], ended: RunSnapshot[], project: string): QueueEntry[] {
  const places = new Map(planQueue(open, project).map((place) => [place.run.id, place]));
  return [...ended, ...open]
    .map((snapshot) => ({ snapshot, run: snapshot.context, place: places.get(snapshot.context.id) }))
    .filter(({ run }) => run.queue && run.project === project)
    .sort(
      (one, other) =>
        (one.place?.position ?? 0) - (other.place?.position ?? 0) ||
        one.run.startedAt - other.run.startedAt ||
        byOrder(one, other),
    )
    .map(({ snapshot, place }) => entryOf(snapshot, place));
}

/** For the status of a run that has not had its turn. */
export function describePlace({ position, wait }: Place): NonNullable<RunStatus["queue"]> {
  return {
    position,
    waitsFor: wait?.reason ?? "It is next.",
    isHeld: wait !== null && wait.behind !== "working",
  };
}

export function summaryOf(entries: readonly QueueEntry[]): string {
  if (entries.length === 0) return "The queue is empty.";
  const parts = sections
    .map(([heading], index) => ({
      heading,
      own: entries.filter((entry) => sections.findIndex(([, fits]) => fits(entry)) === index),
    }))
    .filter(({ own }) => own.length > 0)
    .sort((one, other) => Number(other.heading === SHOWN_FIRST) - Number(one.heading === SHOWN_FIRST));
  const isDone = entries.every(({ standing }) => standing === "over");
  const counts = parts.map(({ heading, own }) => `${heading.toLowerCase()}: ${own.length}`).join(", ");
  const cost = usageFigures(totalUsage(entries.map(({ usage }) => usage))).join(", ");
  return [
    `The queue ${isDone ? "is done" : "is not done"}: ${plural(entries.length, "task")} (${counts}). In all: ${cost}.`,
    ...parts.map(({ heading, own }) => [`${heading}:`, ...linesOf(own)].join("\n")),
  ].join("\n\n");
}

/** Every run that has begun is named. Of those that wait, the first few are enough. */
function linesOf(entries: QueueEntry[]): string[] {
  const shown = entries.filter(({ position }, index) => position === undefined || index < WAITING_SHOWN);
  const more = entries.length - shown.length;
  return [
    ...shown.map(lineOf),
    ...(more > 0 ? [`- ${more} more, which \`team-relay queue list\` shows`] : []),
  ];
}

function lineOf({ runId, task, usage, note, position }: QueueEntry): string {
  const cost = position === undefined ? ` (${usageFigures(usage)[0]})` : "";
  return `- ${runId}${cost}: ${titleOf(task, 100)}\n  ${note}`;
}

function entryOf(snapshot: RunSnapshot, place: Place | undefined): QueueEntry {
  const view = viewOf(snapshot);
  const { runId, status, state, outcome, usage } = view;
  const { project, task } = snapshot.context;
  const standing = standingOf(snapshot);
  const onlyWaits = place && (standing === "waiting" || standing === "away");
  return {
    runId,
    project,
    task: titleOf(task, 200),
    status,
    state,
    outcome,
    usage,
    standing,
    position: place?.position,
    note: onlyWaits ? describePlace(place).waitsFor : noteOn(snapshot.context, view),
  };
}

function noteOn(run: Run, { attentionItems, outcome, nextStep }: RunView): string {
  const more = `See \`team-relay status ${run.id}\`.`;
  const short = (text: string): string => oneLine(inlineQuotes(text), 300);
  if (outcome === "not_applied")
    return `It passed, but was not applied. \`team-relay land ${run.id}\` lands it.`;
  if (outcome === "not_committed") return `It is in your files, but could not be committed. ${more}`;
  if (outcome === "answered") return `It answered. ${more}`;
  if (outcome === "unchanged") return "It was accepted with no file changed.";
  if (run.end?.outcome === "accepted") return short(describeLocation(run).join(" ") || nextStep);
  if (run.end) return `${short(run.end.reason)} ${more}`;
  const own = attentionItems.filter(({ kind }) => kind !== "host_away");
  const item = own.find(needsUser) ?? own[0] ?? attentionItems[0];
  if (!item) return activityOf(run);
  return `${short(item.reason)} ${item.suggestedAction === "wait" ? item.advice : more}`;
}
