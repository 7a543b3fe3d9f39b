import { systemClock } from "../contract/clock.ts";
import type { Host } from "../host/host.ts";
import { Activity } from "../host/sessions/activity.ts";

/** What the plugin's instances in one OpenCode process share. OpenCode runs the plugin once for each directory. */
export interface ProcessState {
  /** A worker's events reach only the instance of its worktree, and its host is in the project's. */
  readonly activity: Activity;
  /** The directories in which the plugin is loaded. */
  readonly directories: Set<string>;
  readonly hosts: Set<Host>;
}

const slot = Symbol.for("opencode-team-relay");

/** Kept on the global object, because a plugin that is named twice may be loaded from two copies. */
export function processState(): ProcessState {
  const holder = globalThis as { [slot]?: ProcessState };
  holder[slot] ??= { activity: new Activity(systemClock), directories: new Set(), hosts: new Set() };
  return holder[slot];
}
