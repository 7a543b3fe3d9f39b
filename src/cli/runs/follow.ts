import { fallsShort, isOver, type RunStatus } from "../../contract/status.ts";
import type { Context } from "../context.ts";
import { type ExitCode, exitCodes } from "../exit-codes.ts";
import { diffLines, reportLines, stoppedLines } from "../views/outcome.ts";
import { progressOn } from "../views/progress.ts";
import { type Attendance, attend, type Ending } from "./attend.ts";
import { keepPolling } from "./polling.ts";
import { hasItem } from "./standstill.ts";
import { readStatus, statusWhen } from "./statuses.ts";

/** What is not finished by then is left to the project's next OpenCode. */
const WIND_DOWN_MS = 30_000;

export interface FollowOptions {
  readonly auto?: boolean;
  readonly wait?: boolean;
  readonly diff?: boolean;
  readonly json?: boolean;
}

type Link = Pick<Attendance, "hub" | "opencode" | "signal">;

/** Stays with a run until it ends or stops, and says how it stands. */
export async function followRun(
  context: Context,
  link: Link,
  runId: string,
  options: FollowOptions,
): Promise<ExitCode> {
  const { out, err, ask } = context;
  const { hub } = link;
  const progress = progressOn(options.json ? err : out);
  let ending: Ending;
  let run: RunStatus;
  try {
    ending = await attend(runId, { ...link, ...options, progress, ask, err });
    if (ending === "interrupted") await pause(link, runId);
    run = await statusAtRest(hub, runId);
    progress.show(run);
  } finally {
    progress.finish();
  }

  if (options.json) out.json(run);
  if (isOver(run)) {
    const code = conclude(context, run, options);
    await keepPolling(context, hub, [run]);
    return code;
  }
  err.view(["", ...stoppedLines(run, err.colors)]);
  return exitCodes[ending === "over" ? "failed" : ending];
}

/** The status once the host has nothing left to finish, or as it is when that takes too long. */
export async function statusAtRest(hub: Link["hub"], runId: string): Promise<RunStatus> {
  const isAtRest = (now: RunStatus): boolean => !now.detail?.windingDown || hasItem(now, "host_away");
  return (
    (await statusWhen(hub, runId, isAtRest, AbortSignal.timeout(WIND_DOWN_MS))) ?? readStatus(hub, runId)
  );
}

/** Prints the report of a run that is over. */
export function conclude({ out }: Context, run: RunStatus, { json, diff }: FollowOptions): ExitCode {
  const sections = json ? [] : [diff ? diffLines(run, out.colors) : [], reportLines(run, out.colors)];
  for (const lines of sections) if (lines.length > 0) out.view(["", ...lines]);
  if (fallsShort(run.outcome)) return exitCodes.notApplied;
  return run.status === "completed" ? exitCodes.ok : exitCodes.failed;
}

/** Pauses a run because the command was interrupted. */
export async function pause({ hub }: Link, runId: string): Promise<void> {
  const { possibleActions = [] } = (await readStatus(hub, runId)).detail ?? {};
  if (possibleActions.some(({ action, targetAlias }) => action === "pause" && !targetAlias)) {
    await hub.call("team_intervene", { runId, action: "pause", note: "the command was interrupted." });
    return;
  }
  // A change that is landing cannot be paused, and is there in a moment.
  const hasStopped = (run: RunStatus): boolean => run.status !== "in_progress";
  await statusWhen(hub, runId, hasStopped, AbortSignal.timeout(WIND_DOWN_MS));
}
