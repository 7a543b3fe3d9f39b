import type { EffectInput } from "../../contract/effects.ts";
import type { CommandSettings } from "../../contract/runs.ts";
import type { Outputs } from "../commands.ts";
import { commandNeedsOf, LANDING, nodesOf } from "../workflow/routes.ts";
import { haltCommands, isRunning, startJob } from "./jobs.ts";
import type { Run } from "./run.ts";

// A user's `retry` takes the checks and the setup as the settings have them now.

/** The input of the effect `settings.read`. */
export function settingsQuery({ id, settings, rules, workflow }: Run): EffectInput<"settings.read"> {
  return { runId: id, inPlace: settings.isolation === "none", rules, ...commandNeedsOf(workflow) };
}

/** Whether these settings differ from those last read, and come early enough to judge the change. */
export function areNewSettings(run: Run, settings: CommandSettings): boolean {
  if (run.end || hasBeenJudged(run)) return false;
  return fingerprintOf(settings) !== (run.commandsAsRead ?? fingerprintOf(run.settings));
}

/** The change is on its way into the user's files, and new checks would come too late for it. */
export function hasBeenJudged(run: Run): boolean {
  return run.landing !== null || (run.stage === LANDING && run.results[LANDING]?.outcome === null);
}

/** For a run whose host is away. No command starts until the host has answered. */
export function readSettingsLater(run: Run, out: Outputs): void {
  if (!isRunning(run, "settings.read")) startJob(run, out, "settings.read", settingsQuery(run));
}

export function takeSettings(run: Run, settings: CommandSettings, out: Outputs): void {
  if (!areNewSettings(run, settings)) return;
  const { unapproved, trialChecks = [], checks, ...others } = settings;
  const old = [...run.settings.checks, ...run.settings.setup, ...(run.settings.trialChecks ?? [])];
  const own = workflowCommandsOf(run);
  // An approval still holds, and whatever else awaits one goes on waiting.
  const waiting = run.unapproved.filter((each) => !old.includes(each) || own.includes(each));
  const asked = unapproved.filter((each) => !old.includes(each) || run.unapproved.includes(each));
  run.unapproved = [...new Set([...waiting, ...asked])];

  // Scripts are only tried out before the change, so after that those that passed stay.
  const adopted = run.edited ? run.settings.checks.filter((each) => trialChecks.includes(each)) : [];
  Object.assign(run.settings, others, { checks: [...new Set([...checks, ...adopted])], trialChecks });
  run.commandsAsRead = fingerprintOf(settings);
  run.skipped = run.skipped.filter((command) => !checks.includes(command));

  // Whatever the old commands have said, or are about to say, no longer counts.
  haltCommands(run, out);
  run.setupFailure = null;
  run.treeChanges = [];
  if (!run.edited) Object.assign(run, { baseline: null, askedAboutFailing: false });
  for (const result of Object.values(run.results))
    if (result.checks) Object.assign(result, { outcome: null, tree: null, checks: null });
}

export function workflowCommandsOf({ workflow }: Run): string[] {
  return nodesOf(workflow).flatMap(({ kind, stage }) => kind.commands?.(stage) ?? []);
}

export function fingerprintOf(settings: Omit<CommandSettings, "unapproved">): string {
  const { checks, trialChecks = [], checkTimeout, setup, carry } = settings;
  return JSON.stringify([checks, trialChecks, checkTimeout, setup, carry]);
}
