import { currentStage } from "../../contract/labels.ts";
import type { Delivery } from "../../contract/operations/sessions.ts";
import type { Room } from "../../contract/rooms.ts";
import { isOver, type RunStatus } from "../../contract/status.ts";
import type { TaskSummary } from "../../contract/tasks.ts";
import { listed, oneLine } from "../../contract/text.ts";
import { usageFigures } from "../../contract/usage.ts";

export function describeRun(run: RunStatus): string {
  const { runId, status, outcome, task, workers, usage, nextStep } = run;
  const stage = isOver(run) ? undefined : currentStage(run);
  const standing = `${(outcome === "not_applied" ? outcome : status).replace("_", " ")}${stage ? ` (${stage.name})` : ""}`;
  return [
    `${runId} is ${standing}, at ${usageFigures(usage).join(", ")}: ${oneLine(task, 100)}`,
    ...workers.map(
      ({ alias, state, health, model, sessionID }) =>
        `  ${alias}: ${state === "final-acceptance-pass" ? "approved" : state}, ${health}, ${model}, ${sessionID ?? "no session yet"}`,
    ),
    nextStep,
  ].join("\n");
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
