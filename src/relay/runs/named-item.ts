import { itemAnsweredBy } from "../../contract/attention.ts";
import { RelayError } from "../../contract/errors.ts";
import type { Intervention } from "../../contract/interventions.ts";
import type { AttentionItem } from "../../contract/status.ts";
import { inlineQuotes, oneLine } from "../../contract/text.ts";
import type { Run } from "../../machines/run/run.ts";
import { adviceFor } from "./view/advice.ts";

// An answer names the attention item that the user saw, so that it never settles one that they did not see.

/** Throws CONFLICT if the item has been settled, or has changed. */
export function requireItem(run: Run, itemId: string): AttentionItem {
  const { attentionItems } = adviceFor(run);
  const item = attentionItems.find(({ id }) => id === itemId);
  if (item) return item;
  const [first] = attentionItems;
  const now = first ? `What waits now:\n${quoted(first)}` : "Nothing waits for an answer now.";
  throw new RelayError("CONFLICT", `That was settled or has changed meanwhile, so nothing was done. ${now}`);
}

/** The worker whom the intervention means, if any. Throws CONFLICT unless it would answer this very item. */
export function targetForItem(run: Run, itemId: string, given: Intervention): string | undefined {
  const item = requireItem(run, itemId);
  const { action } = given;
  if (action === "pause" || action === "cancel" || action === "resume")
    return given.targetAlias ?? (action === "resume" ? item.targetAlias : undefined);
  const targetAlias = given.targetAlias ?? item.targetAlias;
  const answered = itemAnsweredBy({ action, targetAlias }, adviceFor(run).attentionItems);
  if (answered?.id === itemId) return targetAlias;
  throw new RelayError(
    "CONFLICT",
    answered
      ? `Nothing was done, since ${action} would answer this instead:\n${quoted(answered)}`
      : `${action} does not answer that, so nothing was done. ${item.advice}`,
  );
}

function quoted({ reason }: AttentionItem): string {
  return `> ${oneLine(inlineQuotes(reason), 300)}`;
}
