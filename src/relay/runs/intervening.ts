import { transition } from "xstate";
import { namesTest } from "../../contract/checks.ts";
import { RelayError } from "../../contract/errors.ts";
import { type Action, actions, type Intervention } from "../../contract/interventions.ts";
import { MODEL_NAME } from "../../contract/settings/values.ts";
import { listed } from "../../contract/text.ts";
import { MAX_MANAGER_INTERVENTIONS, objectionTo, targetOf } from "../../machines/run/authority.ts";
import type { InterventionDetails, InterventionEvent } from "../../machines/run/events.ts";
import { shownFailures } from "../../machines/run/interventions.ts";
import type { Run } from "../../machines/run/run.ts";
import { successorsOf } from "../../machines/run/steering.ts";
import type { Transaction } from "../engine/transaction.ts";
import { type RunSnapshot, readRun } from "./actors.ts";
import { targetForItem } from "./named-item.ts";
import { describeSettings } from "./new-settings.ts";
import { listedTests, waivableIn } from "./view/checks.ts";

const MAX_AMENDMENTS = 20;
/** Nothing but spaces, and characters that cannot be seen. */
const BLANK = /^[\s\p{Cc}\p{Default_Ignorable_Code_Point}]*$/u;

/** Sends the intervention if the run's chart takes it, and otherwise says why it does not. Returns whom it meant. */
export async function intervene(
  tx: Transaction,
  runId: string,
  action: Action,
  { itemId, ...given }: InterventionDetails & { itemId?: string },
): Promise<Intervention> {
  const run = await readRun(tx, runId);
  if (given.note !== undefined && BLANK.test(given.note))
    throw new RelayError("INVALID_INPUT", "The note is blank. Write what the team should be told.");
  const targetAlias = given.targetAlias?.toLowerCase();
  const aliases = {
    targetAlias: itemId ? targetForItem(run.context, itemId, { action, targetAlias }) : targetAlias,
    handoffTo: given.handoffTo?.toLowerCase(),
  };
  const event: InterventionEvent = { ...given, ...aliases, type: `intervene.${action}` };
  if (event.model !== undefined && !MODEL_NAME.test(event.model)) {
    throw new RelayError(
      "INVALID_INPUT",
      `"${event.model}" is not a model. Write it as provider/model; \`opencode models\` lists them.`,
    );
  }
  if (action === "amend") requireAmendment(run, event);
  if (event.tests?.length) requireKnownTests(run, action, event.tests);
  if (!accepts(run, event) || namesUnknownWorker(run, event)) throw refusalOf(run, action, event);
  await tx.send<"run">(runId, event);
  return { action, targetAlias: lastTarget(await readRun(tx, runId)) };
}

/** All that a user could do now. The chart is asked, so that no rule is written a second time. */
export function possibleInterventions(run: RunSnapshot): Intervention[] {
  const targets = [undefined, ...run.context.members.map(({ alias }) => alias)];
  return targets
    .flatMap((targetAlias) => actions.map((action) => ({ action, targetAlias })))
    .filter((intervention) => reachesItsTarget(run, intervention));
}

/** Whether it would act on exactly that target. The chart may guess a worker that is not named, or ignore one that is. */
function reachesItsTarget(run: RunSnapshot, { action, targetAlias }: Intervention): boolean {
  const event = { type: `intervene.${action}`, by: "person", targetAlias, note: "", at: 0 } as const;
  return run.can(event) && lastTarget(transition(run.machine, run, event)[0]) === targetAlias;
}

function lastTarget({ context }: RunSnapshot): string | undefined {
  return context.interventions.at(-1)?.targetAlias;
}

function accepts(run: RunSnapshot, event: InterventionEvent): boolean {
  return run.can({ ...event, at: 0 });
}

function namesUnknownWorker({ context }: RunSnapshot, event: InterventionEvent): boolean {
  return event.targetAlias !== undefined && !targetOf(context, event);
}

function requireAmendment({ context: run }: RunSnapshot, { note, targetAlias }: InterventionEvent): void {
  if (!note?.trim())
    throw new RelayError(
      "INVALID_INPUT",
      "The amendment is empty. Say what changes, as in: /team-amend no changeset",
    );
  if (targetAlias !== undefined)
    throw new RelayError(
      "INVALID_INPUT",
      "An amendment is for the whole team. To tell one worker, use nudge.",
    );
  if (!run.end && (run.amendments?.length ?? 0) >= MAX_AMENDMENTS)
    throw new RelayError(
      "LIMIT_EXCEEDED",
      `${run.id} has been amended ${MAX_AMENDMENTS} times. Stop it, and go on from its work with /team-follow.`,
    );
}

/** A name with a typo would waive nothing, and the user would not know. */
function requireKnownTests({ context: run }: RunSnapshot, action: Action, names: string[]): void {
  if (action !== "waive")
    throw new RelayError("INVALID_INPUT", `Tests can be named for waive, not for ${action}.`);
  const known = waivableTests(run);
  const unknown = names.filter((name) => !known.some((test) => namesTest(name, test)));
  if (unknown.length > 0)
    throw new RelayError(
      "INVALID_INPUT",
      `No failing or missing test of ${run.id} is named ${listedTests(unknown)}. ${known.length > 0 ? `Give the whole name, file, suite or title of one of these: ${listedTests(known)}` : "It has none so far"}.`,
    );
}

function waivableTests(run: Run): string[] {
  const checks = [
    ...shownFailures(run),
    ...Object.values(run.results).flatMap(({ checks }) => checks ?? []),
    ...(run.confirmation?.checks ?? []),
    ...(run.baseline?.checks ?? []),
  ];
  return [...new Set(checks.flatMap(waivableIn))];
}

function refusalOf(run: RunSnapshot, action: Action, event: InterventionEvent): RelayError {
  const { context } = run;
  const objection = objectionTo(context, event);
  if (action === "amend" && (objection === "run_is_over" || objection === "landing")) {
    const cause = `${context.id} is ${context.end ? "over" : "landing its change"}, so its task cannot be amended`;
    return new RelayError(
      "CONFLICT",
      `${cause}. Follow it up: /team-follow <task>, or \`team-relay follow ${context.id} <task>\`.`,
    );
  }
  if (objection === "run_is_over") {
    return new RelayError(
      "CONFLICT",
      `${context.id} is already over (${context.end?.outcome}). Start a new run with /team.`,
    );
  }
  if (objection === "landing")
    return new RelayError("CONFLICT", `${context.id} was accepted and is landing. Wait for that to end.`);
  if (namesUnknownWorker(run, event)) {
    const aliases = context.members.filter(({ retired }) => !retired).map(({ alias }) => alias);
    return new RelayError(
      "NOT_FOUND",
      `${context.id} has no worker ${event.targetAlias}. Its workers are: ${listed(aliases) || "none yet"}.`,
    );
  }
  if (objection === "manager_limit_reached") {
    const message = `You have intervened ${MAX_MANAGER_INTERVENTIONS} times since the user last spoke, so the run now waits for them. Tell them what it needs, and end your turn.`;
    return new RelayError("FORBIDDEN", message);
  }
  if (accepts(run, { ...event, by: "person" })) {
    const target = event.targetAlias ? ` --target ${event.targetAlias}` : "";
    const what =
      typeof event.settings === "object"
        ? `with the new settings (${describeSettings(event.settings)})`
        : "here";
    return new RelayError(
      "NEEDS_PERSON",
      `Only a user may ${action} ${what}. They can run \`team-relay intervene ${context.id} ${action}${target}\`.`,
    );
  }
  const target = targetOf(context, event);
  if (
    target &&
    event.handoffTo !== undefined &&
    accepts(run, { ...event, by: "person", handoffTo: undefined })
  ) {
    const successors = listed(successorsOf(context, target)) || "nobody";
    const message = `${event.handoffTo} cannot take over from ${target.alias}. Free in that role: ${successors}. Leave out handoffTo for a fresh worker.`;
    return new RelayError("INVALID_INPUT", message);
  }
  return new RelayError(
    "CONFLICT",
    `${action} does not apply ${event.targetAlias ? `to ${event.targetAlias} ` : ""}now. ${describeInterventions(possibleInterventions(run))}`,
  );
}

function describeInterventions(interventions: Intervention[]): string {
  const targets = [...new Set(interventions.map(({ targetAlias }) => targetAlias))];
  const lines = targets.map((target) => {
    const own = interventions.filter(({ targetAlias }) => targetAlias === target).map(({ action }) => action);
    return `${target ? `with targetAlias ${target}` : "for the run"}: ${own.join(", ")}`;
  });
  return `Possible ${lines.join("; ")}.`;
}
