import { itemAnsweredBy } from "../../contract/attention.ts";
import { RelayError } from "../../contract/errors.ts";
import type { Action } from "../../contract/interventions.ts";
import type { Arguments } from "../../contract/operations/index.ts";
import type { RunStatus } from "../../contract/status.ts";
import type { UserHub } from "../context.ts";
import { choose } from "../terminal/questions.ts";
import type { User } from "./prompts.ts";

interface Offer {
  readonly label: string;
  readonly intervention?: { action: Action; targetAlias?: string };
}

/** What a user can do about a standstill, the suggested first. Pausing or nudging would not get the run going. */
function offersFor({ attentionItems, detail }: RunStatus): Offer[] {
  const affected = attentionItems.map(({ targetAlias }) => targetAlias);
  const rank = ({ action, targetAlias }: NonNullable<Offer["intervention"]>): number => {
    if (attentionItems.some((item) => item.suggestedAction === action && item.targetAlias === targetAlias))
      return 0;
    return action === "cancel" ? 2 : 1;
  };
  const interventions = (detail?.possibleActions ?? [])
    .filter(({ action }) => action !== "pause" && action !== "nudge")
    .filter(
      ({ action, targetAlias }) => !targetAlias || (affected.includes(targetAlias) && action !== "cancel"),
    )
    .toSorted((a, b) => rank(a) - rank(b));
  return [
    ...interventions.map((intervention) => ({
      label: [intervention.action, intervention.targetAlias].filter(Boolean).join(" "),
      intervention,
    })),
    { label: "leave it for later" },
  ];
}

/** Has a user choose an intervention, and makes it. False if they leave the run as it is. */
export async function offerActions(
  hub: UserHub,
  run: RunStatus,
  user: User,
  signal: AbortSignal,
): Promise<boolean> {
  user.err.view([user.err.colors.bold(`${run.runId} needs you.`)]);
  for (const { reason, advice, questions = [] } of run.attentionItems) {
    const options = questions.flatMap((question) => question.options.map(({ label }) => `  - ${label}`));
    user.err.text([reason, ...options, advice].join("\n"));
  }
  for (;;) {
    const { intervention } = (await choose(user, offersFor(run), signal)) ?? {};
    const details = intervention && (await detailsOf(intervention, user, signal));
    if (!intervention || !details) return false;
    try {
      const itemId = itemAnsweredBy(intervention, run.attentionItems)?.id;
      const { changed } = await hub.call("team_intervene", {
        runId: run.runId,
        ...intervention,
        ...details,
        itemId,
      });
      user.err.text(changed);
      return true;
    } catch (error) {
      if (!(error instanceof RelayError) || !["INVALID_INPUT", "CONFLICT"].includes(error.code)) throw error;
      user.err.text(error.message);
    }
  }
}

async function detailsOf(
  { action, targetAlias }: NonNullable<Offer["intervention"]>,
  { ask }: User,
  signal: AbortSignal,
): Promise<Partial<Arguments<"team_intervene">> | undefined> {
  if (action === "unblock") {
    let note = await ask("Your note: ", signal);
    // Only a worker's question cannot do without an answer.
    while (targetAlias && note?.trim() === "")
      note = await ask("A note cannot be blank. Your note: ", signal);
    return note === undefined ? undefined : { note };
  }
  if (!targetAlias || (action !== "retry" && action !== "reassign")) return {};
  const model = await ask("On which provider/model? (Enter keeps it) ", signal);
  return model === undefined ? undefined : { model };
}
