import { currentStage, runLabel } from "../../contract/labels.ts";
import type { Delivery } from "../../contract/operations/sessions.ts";
import type { QueueList } from "../../contract/queue.ts";
import type { Room } from "../../contract/rooms.ts";
import { fallsShort, isOver, type RunStatus } from "../../contract/status.ts";
import type { TaskSummary } from "../../contract/tasks.ts";
import { listed, oneLine, plural, titleOf } from "../../contract/text.ts";
import { usageFigures } from "../../contract/usage-figures.ts";

const LISTED_RUNS = 20;

export function describeRun(run: RunStatus): string {
  const { runId, status, outcome, task, workers, usage, nextStep } = run;
  const stage = isOver(run) ? undefined : currentStage(run);
  const isNotable = fallsShort(outcome) || outcome === "undone";
  const standing = `${((isNotable && outcome) || status).replace("_", " ")}${stage ? ` (${stage.name})` : ""}`;
  return [
    `${runId} is ${standing}, at ${usageFigures(usage).join(", ")}: ${titleOf(task, 100)}`,
    ...workers.map(
      ({ alias, state, health, model, sessionID }) =>
        `  ${alias}: ${state === "final-acceptance-pass" ? "approved" : state}, ${health}, ${model}, ${sessionID ?? "no session yet"}`,
    ),
    nextStep,
  ].join("\n");
}

export function describeQueue({ entries }: QueueList): string {
  if (entries.length === 0) return "The queue is empty. /team-queue <task> adds to it.";
  const lines = entries.slice(0, LISTED_RUNS).map((entry, index) => {
    const { runId, position, task, note } = entry;
    const label = position ? `number ${position}` : runLabel(entry).words;
    return `- ${runId} (${label}): ${titleOf(task, 100)}${note === entries[index - 1]?.note ? "" : `\n  ${note}`}`;
  });
  const more = entries.length > LISTED_RUNS ? ["`team-relay queue list` has the rest."] : [];
  return [`The queue has ${plural(entries.length, "task")}:`, ...lines, ...more].join("\n");
}

/** What /team-stop says. A user who stops one run may think that they have stopped the queue. */
export function describeStop({ runId, workers }: RunStatus, { entries, isMoving }: QueueList): string {
  const stopped = `Stopped ${runId}${workers.length > 0 ? ", with its workers and checks" : ""}.`;
  const next = entries.find(({ standing }) => standing === "working");
  if (!isMoving || !next) return stopped;
  return `${stopped} The queue goes on with ${next.runId}. \`team-relay intervene ${next.runId} pause\` holds all of it.`;
}

export function describeDelivery({ sessionID, state, pausedBecause, waiting, open }: Delivery): string {
  const condition =
    state === "paused"
      ? `paused. ${pausedBecause} /relay-resume ${sessionID} lifts the pause.`
      : state === "gone"
        ? "over: it was deleted."
        : "on.";
  return `Delivery to ${sessionID} is ${condition} Waiting: ${waiting}.${open ? "" : " Its OpenCode is closed."}`;
}

export function describeRoom({ roomCode, kind, state, members }: Room): string {
  return `The ${kind} room ${roomCode} is ${state}. Members: ${listed(members.map(({ alias }) => alias)) || "none"}.`;
}

export function describeTask({ taskId, status, request, note, replayOf }: TaskSummary): string {
  const origin = replayOf ? `, a replay of ${replayOf},` : "";
  return `The task ${taskId}${origin} is ${status}: ${oneLine(request, 100)}\n${oneLine(note ?? "", 400)}`.trim();
}
