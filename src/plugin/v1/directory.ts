import type { PluginInput } from "@opencode-ai/plugin";
import { LRUCache } from "lru-cache";
import { systemClock } from "../../contract/clock.ts";
import type { PermissionRule } from "../../contract/permissions.ts";
import { createInstance, type Instance } from "../instance.ts";
import { activity, oncePerProcess } from "../process-state.ts";
import type { Toolset } from "../tools/toolset.ts";
import type { Event } from "./api.ts";
import { connectToOpenCode } from "./client.ts";
import { EventReader } from "./events.ts";
import { isOneShot } from "./invocation.ts";
import { createRuntime } from "./runtime.ts";

export interface OpenDirectory {
  readonly instance: Instance;
  /** Asks OpenCode only about a session of which no event has told. */
  rulesOf(sessionID: string): Promise<PermissionRule[]>;
  take(event: Event): void;
  close(): Promise<void>;
}

/** `opencode --port` opens a directory twice. Both get one host, which goes through the later client. */
const directories = oncePerProcess(
  "v1.directories",
  () => new Map<string, { instance: Instance; inputs: PluginInput[] }>(),
);
const reader = oncePerProcess("v1.events", () => new EventReader(activity, systemClock));

export function openDirectory(input: PluginInput, options: unknown, toolset: Toolset): OpenDirectory {
  const { directory } = input;
  const inputs = directories.get(directory)?.inputs ?? [];
  inputs.push(input);

  const client = (): PluginInput["client"] => (inputs.at(-1) ?? input).client;
  const api = connectToOpenCode(client, directory, (other) => directories.has(other));

  function start(): Instance {
    const runtime = createRuntime({
      api,
      project: directory,
      hiddenTools: toolset.hidden,
      clock: systemClock,
    });
    return createInstance({
      directory,
      runtime,
      options,
      toolPrefix: toolset.prefix,
      isOneShot: isOneShot(process.argv),
    });
  }
  const instance = directories.get(directory)?.instance ?? start();
  directories.set(directory, { instance, inputs });
  const isInUse = (): boolean => inputs.at(-1) === input;
  const rules = new LRUCache<string, PermissionRule[]>({ max: 100 });

  return {
    instance,
    rulesOf: async (sessionID) => rules.get(sessionID) ?? (await api.session(sessionID))?.permission ?? [],
    take(event) {
      // Each prompt updates its session.
      if (event.type === "session.updated")
        rules.set(event.properties.info.id, event.properties.info.permission ?? []);
      if (isInUse()) reader.take(event, directory);
    },
    async close() {
      const wasInUse = isInUse();
      inputs.splice(inputs.indexOf(input), 1);
      if (!wasInUse) return;
      directories.delete(directory);
      const leaving = instance.dispose();
      reader.noteDisposal(directory);
      await leaving;
    },
  };
}
