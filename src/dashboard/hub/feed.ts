import type { Growth } from "../../contract/journal.ts";
import { request, session } from "./requests.ts";

const RECONNECT_MS = 1000;

export type Connection = "connecting" | "live" | "lost" | "signed-out";

/** `stream` is undefined after a reconnection, when anything may have changed. */
type Listener = (stream: string | undefined) => void;

const listeners = new Set<Listener>();

/** Returns the function that stops listening. */
export function onChange(listener: Listener): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

/** Follows the hub's changes through its restarts. Returns the function that hangs up. */
export function connect(report: (connection: Connection) => void): () => void {
  let source: EventSource | undefined;
  let timer: ReturnType<typeof setTimeout> | undefined;

  function announce(stream?: string): void {
    for (const listener of listeners) listener(stream);
  }

  function open(): void {
    // A browser allows six connections to a host, so tabs that nobody looks at must not each hold one.
    hangUp();
    if (document.hidden) return;
    const opened = new EventSource("/dashboard/changes");
    source = opened;
    opened.addEventListener("ready", () => {
      report("live");
      announce();
    });
    opened.addEventListener("change", ({ data }) => {
      for (const stream of Object.keys(JSON.parse(data) as Growth)) announce(stream);
    });
    opened.addEventListener("error", async () => {
      opened.close();
      // An EventSource does not say why it failed. If the cookie is why, this request signs the page out.
      await request("/session").catch(() => undefined);
      if (source !== opened) return;
      report("lost");
      timer = setTimeout(open, RECONNECT_MS);
    });
  }

  function hangUp(): void {
    clearTimeout(timer);
    source?.close();
    source = undefined;
  }

  // A stream that is open outlives its cookie, and the page would go stale while it said "Live".
  function signOut(): void {
    hangUp();
    report("signed-out");
  }

  open();
  session.addEventListener("refused", signOut);
  document.addEventListener("visibilitychange", open);
  return () => {
    session.removeEventListener("refused", signOut);
    document.removeEventListener("visibilitychange", open);
    hangUp();
  };
}
