import { systemClock } from "../../contract/clock.ts";
import { version } from "../../contract/version.ts";
import type { Runtime } from "../../host/runtime.ts";
import { createInstance, type Instance } from "../instance.ts";
import { activity, oncePerProcess } from "../process-state.ts";
import type { Event } from "./api.ts";
import { EventReader } from "./events.ts";
import { receiptOf } from "./history.ts";
import { type Loaded, Location } from "./location.ts";
import { addMetadata, createRuntime, followUnseenTurn } from "./runtime.ts";

export interface OpenDirectory {
  readonly instance: Instance;
  readonly runtime: Runtime;
  take(event: Event): void;
  /** A user, or a model that starts a subagent, has prompted the session. */
  notePrompt(sessionID: string): Promise<void>;
  /** A project's host stays, and loads the directory again when it has work. */
  close(): void;
  /** Ends the host, unless OpenCode loads the plugin here again. */
  leaveUnlessReloaded(): void;
}

interface Entry {
  location: Location;
  runtime: Runtime;
  instance: Instance;
  /** What the instance was made from. */
  source: string;
}

const directories = oncePerProcess("v2.directories", () => new Map<string, Entry>());
const reader = oncePerProcess("v2.events", () => new EventReader(activity, systemClock));

export function openDirectory(loaded: Loaded, toolPrefix: string): OpenDirectory {
  const { context } = loaded;
  const { directory } = context.location;
  const { location, runtime, instance } = entryFor(loaded, toolPrefix);
  // While no directory had the plugin loaded, a turn may have ended unseen.
  for (const sessionID of activity.busySessions()) followUnseenTurn(context, activity, sessionID);

  return {
    instance,
    runtime,

    take(event) {
      if (!reader.take(event)) return;
      if (event.type === "session.deleted")
        instance.report({ type: "session.deleted", sessionID: event.data.sessionID });
      if (event.type !== "session.created" || event.data.parentID) return;
      const { sessionID, location: place } = event.data;
      directories.get(place.directory)?.instance.report({ type: "session.opened", sessionID });
    },

    async notePrompt(sessionID) {
      activity.take(sessionID, { type: "prompted", byUser: true });
      const session = await context.session.get({ sessionID });
      if (!session.parentID) instance.report({ type: "person.typed", sessionID });
      if (!receiptOf(session)?.isLatest) return;
      await addMetadata(context, sessionID, (latest) => ({
        teamRelayPrompt: { ...receiptOf(latest), isLatest: false },
      }));
    },

    close() {
      location.detach(loaded);
      if (!instance.hasHost && !location.isLoaded) directories.delete(directory);
    },

    leaveUnlessReloaded() {
      location.detach(loaded);
      if (instance.hasHost) location.load().catch(() => undefined);
    },
  };
}

function entryFor(loaded: Loaded, toolPrefix: string): Entry {
  const {
    location: { directory },
    options,
  } = loaded.context;
  const source = JSON.stringify([version, options, toolPrefix]);
  const known = directories.get(directory);
  known?.location.attach(loaded);
  if (known?.source === source) return known;

  void known?.instance.dispose();
  const location = known?.location ?? new Location(loaded);
  const runtime = createRuntime({
    location,
    activity,
    locationOf: (other) => directories.get(other)?.location,
  });
  const instance = createInstance({ directory, runtime, options, toolPrefix });
  location.onLost = () => {
    directories.delete(directory);
    void instance.dispose();
  };
  const entry = { location, runtime, instance, source };
  directories.set(directory, entry);
  return entry;
}
