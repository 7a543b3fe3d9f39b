import { RelayError } from "../../contract/errors.ts";
import type { Action } from "../../contract/interventions.ts";
import type { Arguments } from "../../contract/operations/index.ts";
import type { RunStatus } from "../../contract/status.ts";
import type { PersonsHub } from "../context.ts";
import { choose } from "../terminal/questions.ts";
import type { Person } from "./prompts.ts";

interface Offer {
  readonly label: string;
  readonly move?: { action: Action; targetAlias?: string };
}

/** What a person can do about a standstill, the suggested first. Pausing or nudging would leave it standing. */
function offersFor({ attentionItems, detail }: RunStatus): Offer[] {
  const troubled = attentionItems.map(({ targetAlias }) => targetAlias);
  const rank = ({ action, targetAlias }: NonNullable<Offer["move"]>): number => {
    if (attentionItems.some((item) => item.suggestedAction === action && item.targetAlias === targetAlias))
      return 0;
    return action === "cancel" ? 2 : 1;
  };
  const moves = (detail?.possibleActions ?? [])
    .filter(({ action }) => action !== "pause" && action !== "nudge")
    .filter(
      ({ action, targetAlias }) => !targetAlias || (troubled.includes(targetAlias) && action !== "cancel"),
    )
    .toSorted((a, b) => rank(a) - rank(b));
  return [
    ...moves.map((move) => ({ label: [move.action, move.targetAlias].filter(Boolean).join(" "), move })),
    { label: "leave it for later" },
  ];
}

/** Has a person choose an intervention, and makes it. False if they leave the run as it is. */
export async function offerActions(
  hub: PersonsHub,
  run: RunStatus,
  person: Person,
  signal: AbortSignal,
): Promise<boolean> {
  person.err.view([person.err.colors.bold(`${run.runId} needs you.`)]);
  for (const { reason, advice } of run.attentionItems) person.err.text(`${reason}\n${advice}`);
  for (;;) {
    const { move } = (await choose(person, offersFor(run), signal)) ?? {};
    const details = move && (await detailsOf(move, person, signal));
    if (!move || !details) return false;
    try {
      const { changed } = await hub.call("team_intervene", { runId: run.runId, ...move, ...details });
      person.err.text(changed);
      return true;
    } catch (error) {
      if (!(error instanceof RelayError) || !["INVALID_INPUT", "CONFLICT"].includes(error.code)) throw error;
      person.err.text(error.message);
    }
  }
}

async function detailsOf(
  { action, targetAlias }: NonNullable<Offer["move"]>,
  { ask }: Person,
  signal: AbortSignal,
): Promise<Partial<Arguments<"team_intervene">> | undefined> {
  if (action === "unblock") {
    const note = await ask("Your note: ", signal);
    return note === undefined ? undefined : { note };
  }
  if (!targetAlias || (action !== "retry" && action !== "reassign")) return {};
  const model = await ask("On which provider/model? (Enter keeps it) ", signal);
  return model === undefined ? undefined : { model };
}
