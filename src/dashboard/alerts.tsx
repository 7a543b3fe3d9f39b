import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { Alerts, RunSummary } from "../contract/overview.ts";
import { capitalized } from "./format.ts";
import { summaryLabel } from "./home/summary-label.ts";
import { request } from "./hub/requests.ts";
import { useLive } from "./hub/use-live.ts";
import { linkTo } from "./route.ts";

const MUTED = "team-relay-muted";

/** Counts the runs that need the user in the tab's title, and notifies of each that comes to need them or ends. */
export function useAlerts(): number {
  const { data } = useLive(
    "alerts",
    () => request<Alerts>("/alerts"),
    (stream) => stream.startsWith("run-"),
    { whileHidden: true },
  );
  const count = data?.needingUser.length ?? 0;
  const known = useRef<Set<string>>(undefined);

  useEffect(() => {
    document.title = count > 0 ? `(${count}) Team Relay` : "Team Relay";
    if (!data) return;
    const runs = [...data.needingUser, ...data.ended];
    for (const run of runs) if (known.current && !known.current.has(keyOf(run))) notify(run);
    known.current = new Set(runs.map(keyOf));
  }, [data]);

  return count;
}

export function AlertsButton(): VNode | null {
  const [, setChanges] = useState(0);
  if (!("Notification" in window)) return null;
  const isBlocked = Notification.permission === "denied";

  async function toggle(): Promise<void> {
    if (notifies()) localStorage.setItem(MUTED, "yes");
    else if ((await Notification.requestPermission()) === "granted") localStorage.removeItem(MUTED);
    setChanges((changes) => changes + 1);
  }

  return (
    <button
      type="button"
      disabled={isBlocked}
      title={
        isBlocked ? "Your browser's settings block this page's notifications" : "When a run needs you or ends"
      }
      onClick={toggle}
    >
      {notifies() ? "Stop notifying" : "Notify me"}
    </button>
  );
}

function notifies(): boolean {
  return "Notification" in window && Notification.permission === "granted" && !localStorage.getItem(MUTED);
}

function keyOf({ runId, need = "" }: RunSummary): string {
  return `${runId} ${need}`;
}

function notify(run: RunSummary): void {
  if (!notifies()) return;
  const title = `${run.need ? "Needs you" : capitalized(summaryLabel(run).words)}: ${run.task}`;
  // With a tag, the browser shows one notification however many tabs ask for it.
  const notification = new Notification(title, { body: run.need, tag: keyOf(run) });
  notification.onclick = () => {
    window.focus();
    location.hash = linkTo("runs", run.runId);
    notification.close();
  };
}
