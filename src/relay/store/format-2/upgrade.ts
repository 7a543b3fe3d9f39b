import type { Upgrade } from "../upgrades.ts";
import type { Assignment, Run } from "./format-1.ts";
import { firstWorkflow, upgradeAssignment, upgradeRun, withRequestBudget } from "./run.ts";

interface Prompt {
  content: { kind: string; role?: string };
}

interface Worker {
  role: string;
  assignment: Assignment | null;
  loops: object;
}

interface Inbox {
  queue: Prompt[];
  current: { letter: Prompt } | null;
}

/** From 0.1.0, which had one pipeline, and three roles whose names implied their agents and their access. */
export const toFormat2: Upgrade = {
  snapshot(snapshot, machine) {
    const stored = snapshot as { context: unknown };
    if (machine === "run") return upgradeRun(stored as { context: Run });
    if (machine === "worker") return { ...stored, context: upgradeWorker(stored.context as Worker) };
    return machine === "inbox" ? { ...stored, context: upgradeInbox(stored.context as Inbox) } : snapshot;
  },

  event(event) {
    const { type, data } = event;
    if (type === "run.created") {
      const settings = withRequestBudget(data.settings as Run["settings"]);
      return { type, data: { ...data, settings, workflow: firstWorkflow } };
    }
    if (type === "worker.created") return { type, data: { ...data, ...impliedBy(String(data.role)) } };
    if (type === "assign")
      return { type, data: { ...data, assignment: upgradeAssignment(data.assignment as Assignment) } };
    return type === "post"
      ? { type, data: { ...data, letter: upgradePrompt(data.letter as Prompt) } }
      : event;
  },

  effect(effect) {
    const { type } = effect;
    const input = effect.input as { role: string; letter: Prompt; workspace: { runId: string } };
    if (type === "workspace.land")
      return { type, input: { ...input, message: `Apply the work of ${input.workspace.runId}` } };
    if (type === "session.create") return { type, input: { ...input, ...impliedBy(input.role) } };
    return type === "session.prompt"
      ? { type, input: { ...input, letter: upgradePrompt(input.letter) } }
      : effect;
  },
};

function impliedBy(role: string): { agent: string; access: string } {
  return { agent: `team-${role}`, access: role === "implementer" ? "write" : "read" };
}

function upgradeWorker(worker: Worker): object {
  return {
    ...worker,
    ...impliedBy(worker.role),
    assignment: upgradeAssignment(worker.assignment),
    loops: { ...worker.loops, truncations: 0, repeats: 0 },
    heard: [],
    endedAt: 0,
    calls: [],
    silences: {},
  };
}

function upgradeInbox(inbox: Inbox): object {
  const { queue, current } = inbox;
  return {
    ...inbox,
    queue: queue.map(upgradePrompt),
    current: current && { ...current, letter: upgradePrompt(current.letter) },
  };
}

function upgradePrompt(prompt: Prompt): object {
  const { kind, role = "" } = prompt.content;
  return kind === "work"
    ? { ...prompt, content: { ...prompt.content, access: impliedBy(role).access } }
    : prompt;
}
