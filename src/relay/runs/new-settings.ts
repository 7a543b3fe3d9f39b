import type { CommandSettings } from "../../contract/runs.ts";
import { listedCommands } from "../../contract/text.ts";
import type { InterventionDetails } from "../../machines/run/events.ts";
import { areNewSettings, settingsQuery } from "../../machines/run/new-settings.ts";
import type { Services } from "../services.ts";
import { readRun } from "./actors.ts";

/** What a `retry` brings: the settings if they have changed, or `unread` if no host can say. Rejects if they are invalid. */
export async function settingsForRetry(
  { engine, hosts }: Services,
  runId: string,
  { by, targetAlias }: Pick<InterventionDetails, "by" | "targetAlias">,
): Promise<InterventionDetails["settings"]> {
  const { context: run } = await readRun(engine, runId);
  // The manager's model may get a worker going without the user, and then the settings stay.
  if (run.end || (by !== "person" && targetAlias !== undefined)) return undefined;
  const { hostId = "" } = (await engine.store.db.claim.findUnique({ where: { subject: runId } })) ?? {};
  if (!hosts.isConnected(hostId)) return by === "person" ? "unread" : undefined;
  const settings = await hosts.directCall(hostId, "settings.read", settingsQuery(run));
  return areNewSettings(run, settings) ? settings : undefined;
}

export function describeSettings({ checks, setup }: CommandSettings): string {
  return `checks ${listedCommands(checks) || "none"}; setup ${listedCommands(setup) || "none"}`;
}
