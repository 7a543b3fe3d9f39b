import { Authority } from "../../contract/interventions.ts";
import { agentFor } from "../../contract/roles.ts";
import { MAX_CHECKOUT_CHANGES } from "../../contract/turns.ts";
import type { Usage } from "../../contract/usage.ts";
import type { Outputs } from "../commands.ts";
import { tellInbox } from "../inbox/inbox.ts";
import { recordOf } from "./recovery.ts";
import { act, actOn, type Worker, whenOn } from "./worker.ts";

// A generation is one prompt and the turn that answers it. These rules open one and follow it while it lasts.

export const guards = {
  isCurrentGeneration: whenOn(
    ["turn.news", "turn.ended", "delivery.paused", "delivery.resumed"],
    (worker, { generation }) => worker.turn !== null && generation === worker.generation,
  ),
  isUnsettled: whenOn("turn.settled", (worker, { generation }) => worker.unsettled.includes(generation)),
  turnStarted: whenOn("turn.news", (_, { news }) => news.kind === "started"),
  turnWaitsForUser: whenOn("turn.news", (_, { news }) => news.kind === "waiting"),
  turnIsActiveAgain: whenOn("turn.news", (_, { news }) => news.kind === "active"),
};

export const actions = {
  promptSession: act((worker, out) => {
    const { assignment, sessionID, settings, role, agent, access } = worker;
    if (!assignment || !sessionID) return;
    worker.generation += 1;
    worker.turn = { started: false, notesSent: worker.notes.length };
    worker.unsettled.push(worker.generation);
    worker.reading = { found: "nothing" };
    worker.ending = null;
    worker.trouble = null;
    worker.nudged = false;

    const briefing = worker.briefed !== assignment.id && {
      brief: assignment.brief,
      instructions: settings.instructions,
      explain: agent === agentFor(assignment.handIn) ? undefined : assignment.handIn,
    };
    // A variant belongs to the role's own model. A fallback may not have it.
    const variant = worker.model === settings.models[0] ? settings.variant : undefined;
    tellInbox(out, sessionID, {
      type: "post",
      letter: {
        sender: { id: worker.id, generation: worker.generation },
        content: {
          kind: "work",
          role,
          access,
          ...briefing,
          followUp: worker.followUp ?? undefined,
          notes: worker.notes,
        },
        wakes: true,
        guarded: true,
        as: { agent, model: worker.model, variant },
        quietAfterMs: settings.stallAfter,
        silences: worker.silences[worker.model],
      },
    });
  }),

  followTurn: actOn("turn.news", (worker, { news, generation }, out) => {
    switch (news.kind) {
      case "started":
        return markPromptReceived(worker);
      case "usage":
        return count(worker, generation, news.usage, out.now);
      case "retrying":
        worker.trouble = { kind: "retrying", failure: recordOf(worker, news.failure, out.now) };
        return;
      case "quiet":
        // A turn that waits for a user is quiet for a reason, and is not the manager's to interrupt.
        if (worker.trouble?.kind !== "waiting")
          worker.trouble = { kind: "stalled", generation, tool: news.tool };
        return;
      case "waiting":
        worker.trouble = news;
        return;
      case "checkout_changed": {
        const files = new Set([...(worker.checkoutChanges ?? []), ...news.files]);
        worker.checkoutChanges = [...files].slice(0, MAX_CHECKOUT_CHANGES);
        return;
      }
      case "active":
        worker.trouble = null;
        return;
    }
  }),

  countCost: actOn("turn.settled", (worker, { generation, usage }, out) => {
    worker.unsettled = worker.unsettled.filter((each) => each !== generation);
    if (usage) count(worker, generation, usage, out.now);
  }),

  noteTakeover: actOn("delivery.paused", (worker, { reason }) => {
    worker.trouble = { kind: "taken_over", reason };
  }),

  clearCondition: act((worker) => {
    worker.trouble = null;
  }),

  cancelGeneration: act(cancelGeneration),
};

/** The session now has the prompt, so the next one need not repeat it. */
export function markPromptReceived(worker: Worker): void {
  if (!worker.turn || worker.turn.started) return;
  worker.turn.started = true;
  worker.briefed = worker.assignment?.id ?? null;
  const sent = worker.notes.splice(0, worker.turn.notesSent);
  worker.heard = [...worker.heard, ...sent.filter(({ from }) => Authority.safeParse(from).success)];
  worker.followUp = { kind: "interrupted" };
}

/** After a crash, a turn's usage is read from a history that shows no retries, and may have been compacted. */
function count(worker: Worker, generation: number, usage: Usage, now: number): void {
  const { requests = 0, model = worker.model, at = now } = worker.usage[generation] ?? {};
  worker.usage[generation] = { ...usage, requests: Math.max(usage.requests ?? 0, requests), model, at };
}

/** Ends the current generation from this side. Whatever its turn still says is ignored. */
function cancelGeneration(worker: Worker, out: Outputs): void {
  if (!worker.turn || !worker.sessionID) return;
  worker.turn = null;
  // Otherwise a manager could pause the run, and then replace a worker that a user has taken over.
  if (worker.trouble?.kind !== "taken_over") worker.trouble = null;
  tellInbox(out, worker.sessionID, {
    type: "withdraw",
    sender: { id: worker.id, generation: worker.generation },
  });
}
