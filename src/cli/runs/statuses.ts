import { workStream } from "../../contract/dashboard.ts";
import { RelayError } from "../../contract/errors.ts";
import { Growth } from "../../contract/journal.ts";
import type { RunStatus } from "../../contract/status.ts";
import type { UserHub } from "../context.ts";

/** A stream of changes reconnects in silence, so only a call shows that the hub cannot come back. */
const LONGEST_SILENCE_MS = 15_000;

export function readStatus(hub: UserHub, runId: string | undefined): Promise<RunStatus> {
  return hub.call("team_status", { runId, detail: true });
}

/** A run's status now and after each change, until `signal` aborts. A slow reader skips to the newest. */
export async function* statusesOf(
  hub: UserHub,
  runId: string,
  signal: AbortSignal,
): AsyncGenerator<RunStatus> {
  const following = new AbortController();
  let stale = true;
  let wake = (): void => {};
  const refresh = (): void => {
    stale = true;
    wake();
  };
  void hub.follow("/api/changes", following.signal, (event, data) => {
    const grown = Growth.safeParse(data).data;
    if (event === "ready" || grown?.[runId] || grown?.[workStream(runId)]) refresh();
  });
  const timer = setInterval(refresh, LONGEST_SILENCE_MS);
  signal.addEventListener("abort", refresh, { signal: following.signal });
  try {
    while (!signal.aborted) {
      if (stale) {
        stale = false;
        const status = await readStatus(hub, runId).catch(unlessClusterIsAway);
        if (status) yield status;
      } else {
        await new Promise<void>((resolve) => {
          wake = resolve;
        });
      }
    }
  } finally {
    clearInterval(timer);
    following.abort();
  }
}

/** The first status that passes the test, or undefined if `signal` aborts before there is one. */
export async function statusWhen(
  hub: UserHub,
  runId: string,
  test: (status: RunStatus) => boolean,
  signal: AbortSignal,
): Promise<RunStatus | undefined> {
  for await (const status of statusesOf(hub, runId, signal)) if (test(status)) return status;
  return undefined;
}

/** A remote run goes on while the cluster's database restarts, and so does whoever follows it. */
function unlessClusterIsAway(error: unknown): undefined {
  if (error instanceof RelayError && error.code === "CLUSTER_UNAVAILABLE") return undefined;
  throw error;
}
