import type { Letter } from "../../contract/letters.ts";
import type { TurnResult } from "../../contract/turns.ts";
import { ascendingId } from "../../plugin/opencode/ids.ts";
import { type PromptBody, type Session, splitModel } from "../../plugin/opencode/opencode.ts";
import type { Prompt } from "../prompts/prompt.ts";
import { relayMark } from "./marks.ts";
import { outcomeOf, readReplies, usageOf } from "./read-back.ts";
import { Turn, type TurnContext, type TurnOrder } from "./turn.ts";

export interface DeliveryOrder extends Omit<TurnOrder, "session"> {
  sessionID: string;
  /** Some host may have delivered it already. */
  again: boolean;
  compose(session: Session): Promise<Prompt>;
}

/** Gives a letter to its session once, and only when that is idle and settled. Resolves when its turn has ended. */
export async function deliver(surroundings: TurnContext, order: DeliveryOrder): Promise<TurnResult> {
  const { opencode, activity, clock } = surroundings;
  const { sessionID, letter, key, signal } = order;
  const session = await opencode.session(sessionID);
  if (!session) return { outcome: { kind: "gone" } };
  const turnOrder = { ...order, session };

  const earlier = order.again ? await resume(surroundings, turnOrder) : undefined;
  if (earlier) return earlier;

  const prompt = activity.isSettled(sessionID) && !signal.aborted ? await order.compose(session) : undefined;
  // Asked again, since a person may have begun a turn in the meantime.
  if (!prompt || !activity.isSettled(sessionID) || signal.aborted) {
    if (!signal.aborted) order.tell({ kind: "occupied" });
    await activity.whenSettled(sessionID, signal);
    return { outcome: { kind: signal.aborted ? "withdrawn" : "deferred" } };
  }

  const body = bodyOf(session, letter, prompt, key, clock.now());
  const send = (): Promise<void> => opencode.prompt(session, body);
  if (!letter.wakes) {
    await send();
    return { outcome: { kind: "finished", text: "" } };
  }
  const prompted = {
    agent: body.agent,
    model: body.model && `${body.model.providerID}/${body.model.modelID}`,
  };
  const tell: TurnOrder["tell"] = (news) =>
    order.tell(news.kind === "started" ? { ...news, ...prompted } : news);
  return new Turn(surroundings, { ...turnOrder, tell }).follow(send);
}

/** What became of a letter that arrived before a crash or a restart. Undefined if it never arrived. */
async function resume(surroundings: TurnContext, order: TurnOrder): Promise<TurnResult | undefined> {
  const { opencode, activity, clock } = surroundings;
  const { session, key, letter } = order;
  const wasSettled = activity.isSettled(session.id);
  const found = await readReplies(opencode, session, key);
  if (!found) return undefined;
  if (!letter.wakes) return { outcome: { kind: "finished", text: "" } };

  const outcome = outcomeOf(found.replies, clock.now());
  if (!outcome && !wasSettled && found.isLatest) return new Turn(surroundings, order).follow();
  order.tell({ kind: "started" });
  return {
    outcome: outcome ?? { kind: "interrupted" },
    usage: usageOf(found.replies.map(({ info }) => info)),
  };
}

function bodyOf(
  session: Session,
  { as, wakes }: Letter,
  { text, files = [] }: Prompt,
  key: string,
  now: number,
): PromptBody {
  // What a prompt leaves out, OpenCode resets: the agent to `build`, and the variant to none.
  const own = session.model && { providerID: session.model.providerID, modelID: session.model.id };
  return {
    messageID: ascendingId("msg", now),
    agent: as?.agent ?? session.agent,
    model: as ? splitModel(as.model) : own,
    variant: as ? as.variant : session.model?.variant,
    noReply: !wakes,
    parts: [
      { id: ascendingId("prt", now), type: "text", text, metadata: relayMark(key) },
      ...files.map((file) => ({ id: ascendingId("prt", now), type: "file" as const, ...file })),
    ],
  };
}
