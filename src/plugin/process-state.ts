import { systemClock } from "../contract/clock.ts";
import type { Environment } from "../contract/home.ts";
import type { Host } from "../host/host.ts";
import { Activity } from "../host/sessions/activity.ts";

/**
 * One value for the whole OpenCode process. It is kept on the global object, because OpenCode runs the plugin once
 * for each directory, and may evaluate its modules anew or load them from two copies.
 */
export function oncePerProcess<Value>(name: string, create: () => Value): Value {
  const holder = globalThis as Record<symbol, Value>;
  const slot = Symbol.for(`opencode-team-relay.${name}`);
  holder[slot] ??= create();
  return holder[slot];
}

/** A worker's events may reach only the plugin in its worktree, and its host is in the project. */
export const activity: Activity = oncePerProcess("activity", () => new Activity(systemClock));

/** The user's variables for each run. They may hold secrets, so they are kept nowhere else. */
export const runVariables: Map<string, Environment> = oncePerProcess("runVariables", () => new Map());

export const hosts: Set<Host> = oncePerProcess("hosts", () => new Set<Host>());
