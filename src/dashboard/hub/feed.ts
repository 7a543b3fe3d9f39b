import type { Growth } from "../../contract/journal.ts";
import { request, secret, session } from "./requests.ts";

const RECONNECT_MS = 1000;
/** Names the lock for which hidden tabs wait, and the channel on which the one that holds it tells the others. */
const HIDDEN_TABS = "team-relay-changes";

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
  let turn = new AbortController();
  const otherTabs = new BroadcastChannel(HIDDEN_TABS);

  function tell(stream?: string): void {
    for (const listener of listeners) listener(stream);
  }

  function announce(stream?: string): void {
    tell(stream);
    if (document.hidden) otherTabs.postMessage(stream ?? "");
  }

  // A browser allows six connections to a host, so the tabs that nobody looks at share one.
  function follow(): void {
    leave();
    turn = new AbortController();
    const { signal } = turn;
    const hold = (): Promise<unknown> | undefined => {
      if (signal.aborted) return undefined;
      open();
      return new Promise((release) => signal.addEventListener("abort", release));
    };
    // Only a secure context has locks. A loopback address is one.
    if (!document.hidden || !isSecureContext) open();
    else navigator.locks.request(HIDDEN_TABS, { signal }, hold).catch(() => undefined);
  }

  function open(): void {
    hangUp();
    const opened = new EventSource(`/dashboard/changes?secret=${encodeURIComponent(secret())}`);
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

  function leave(): void {
    turn.abort();
    hangUp();
  }

  // A stream that is open outlives its cookie, and the page would go stale while it said "Live".
  function signOut(): void {
    leave();
    report("signed-out");
  }

  const start = (): void => (secret() ? follow() : signOut());

  start();
  otherTabs.onmessage = ({ data }) => source || tell(data || undefined);
  session.addEventListener("refused", signOut);
  document.addEventListener("visibilitychange", start);
  return () => {
    session.removeEventListener("refused", signOut);
    document.removeEventListener("visibilitychange", start);
    otherTabs.close();
    leave();
  };
}
