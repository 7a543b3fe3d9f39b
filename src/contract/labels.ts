import type { WorkerStatus } from "./status.ts";

// What the command and the sidebar both call a worker's condition.

export type Tone = "waiting" | "active" | "good" | "warning" | "bad";

export interface Label {
  readonly words: string;
  readonly tone: Tone;
}

const workerStates: Record<string, Label> = {
  ready: { words: "ready", tone: "waiting" },
  progress: { words: "working", tone: "active" },
  blocker: { words: "blocked", tone: "warning" },
  done: { words: "done", tone: "good" },
  "final-acceptance-pass": { words: "accepted", tone: "good" },
};

export function workerLabel({ state, health }: WorkerStatus): Label {
  if (health === "ok") return workerStates[state] ?? { words: state, tone: "waiting" };
  return { words: health, tone: health === "failed" ? "bad" : health === "retired" ? "waiting" : "warning" };
}
