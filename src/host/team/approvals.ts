import type { LoadedSettings } from "../../client/settings/load.ts";
import type { PermissionRule } from "../../contract/permissions.ts";
import type { RunSettings } from "../../contract/runs.ts";
import type { Settings } from "../../contract/settings/schema.ts";
import { clip } from "../../contract/text.ts";
import type { Survey } from "../environment/survey.ts";
import { isAllowed } from "../permissions/matching.ts";
import { maskOf } from "../secrets/mask.ts";

/** The commands that need the user's approval, and the optional commands that the run keeps. */
export function commandsToApprove(
  { checks, setup, trialChecks, updates }: Survey,
  { settings, fromProject }: LoadedSettings,
  rules: readonly PermissionRule[],
  fromProjectWorkflow: readonly string[],
): { unapproved: string[] } & Pick<Survey, "trialChecks" | "updates"> {
  const isRefused = (command: string): boolean => !isAllowed(command, rules);
  // The user wrote those in their own settings. Any other command came with the repository.
  const needed = [
    ...(!settings.checks || fromProject.checks ? checks : []),
    ...(!settings.setup || fromProject.setup ? setup : []),
    ...fromProjectWorkflow,
  ].filter(isRefused);
  // A lint script is not worth stopping for, but can join a question that is asked anyway.
  const tried = trialChecks.filter((command) => needed.length > 0 || !isRefused(command));
  return {
    unapproved: [...new Set([...needed, ...tried.filter(isRefused)])],
    trialChecks: tried,
    updates: updates.filter(({ command }) => !isRefused(command)),
  };
}

/** The settings that the user is asked to approve. The hub stores this text, so it leaves out the values of secrets. */
export function describeProposed(
  proposed: LoadedSettings["proposed"],
  own: Settings,
): NonNullable<RunSettings["guarded"]> {
  const changed = Object.entries(proposed.env ?? {}).filter(([name, value]) => own.env[name] !== value);
  const env = Object.fromEntries(
    changed.map(([name, value]) => [
      name,
      // One at a time, so that a secret cannot hide another variable that has the same value.
      clip(maskOf([{ [name]: value }])(value), 500),
    ]),
  );
  return Object.entries(proposed).map(([key, value]) => ({
    key,
    shown: `"${key}": ${JSON.stringify(key === "env" ? env : value)}`,
  }));
}
