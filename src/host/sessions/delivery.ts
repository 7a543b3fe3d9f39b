import type { TurnResult } from "../../contract/turns.ts";
import type { Prompt } from "../prompts/prompt.ts";
import type { Session } from "../runtime.ts";
import { outcomeOf } from "./outcome.ts";
import { Turn, type TurnContext, type TurnOrder } from "./turn.ts";

export interface DeliveryOrder extends Omit<TurnOrder, "session"> {
  sessionID: string;
  /** Some host may have delivered it already. */
  again: boolean;
  compose(session: Session): Promise<Prompt>;
}

const posted: TurnResult = { outcome: { kind: "finished", text: "" } };

/** Gives a prompt to its session once, and only when that is idle and settled. Resolves when its turn has ended. */
export async function deliver(context: TurnContext, order: DeliveryOrder): Promise<TurnResult> {
  const { runtime, activity } = context;
  const { sessionID, queued, key, signal } = order;
  const session = await runtime.session(sessionID);
  if (!session) return { outcome: { kind: "gone" } };
  const turnOrder = { ...order, session };

  const earlier = order.again ? await resume(context, turnOrder) : undefined;
  if (earlier && earlier !== "waiting") return earlier;
  // OpenCode 2 copies the sessions of OpenCode 1 without their rules. The worker gets a new session, which has them.
  if (queued.content.kind === "work" && session.rules.length === 0) return { outcome: { kind: "gone" } };

  const composed =
    activity.isSettled(sessionID) && !signal.aborted ? await order.compose(session) : undefined;
  // Asked again, since a user may have begun a turn in the meantime.
  if (!composed || !activity.isSettled(sessionID) || signal.aborted) {
    if (!signal.aborted) order.tell({ kind: "occupied" });
    await activity.whenSettled(sessionID, signal);
    // The hub would offer it again under a new key.
    if (earlier === "waiting" && !signal.aborted) return deliver(context, order);
    return { outcome: { kind: signal.aborted ? "withdrawn" : "deferred" } };
  }

  const prompt = { ...composed, key, as: queued.as };
  if (!queued.wakes) {
    await runtime.postNotice(session, prompt);
    return posted;
  }
  return new Turn(context, turnOrder).follow(() => runtime.prompt(session, prompt));
}

/** What became of a prompt that arrived before a crash or a restart. Undefined if it never arrived. */
async function resume(context: TurnContext, order: TurnOrder): Promise<TurnResult | "waiting" | undefined> {
  const { runtime, activity } = context;
  const { session, key, queued } = order;
  const wasSettled = activity.isSettled(session.id);
  const record = await runtime.readBack(session, key);
  if (!record || record === "waiting") return record;
  if (!queued.wakes) return posted;

  const outcome = outcomeOf(record);
  // A runtime may also take a turn up again by itself, at any moment after its start.
  const isRunning = !wasSettled || !activity.isSettled(session.id);
  const answering = { ...session, ...record.answeredBy };
  if (!outcome && isRunning && record.isLatest)
    return new Turn(context, { ...order, session: answering }, record.usage).follow();
  const { agent, model } = queued.as ?? answering;
  order.tell({ kind: "started", agent, model });
  return { outcome: outcome ?? { kind: "interrupted" }, usage: record.usage };
}
