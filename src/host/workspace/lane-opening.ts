import { realpath } from "node:fs/promises";
import type { LaneOpening } from "../../contract/workspace.ts";
import { runRecorded } from "../checks/orphans.ts";
import { carryInto, untrackedIn } from "./extras.ts";
import { bringToTip, type Lane } from "./lane.ts";
import { finishPendingMerge } from "./merging.ts";

export interface LaneNeeds {
  readonly setup: readonly string[];
  /** Globs, relative to the project. */
  readonly carry: readonly string[];
  /** For each setup command. */
  readonly timeoutMs: number;
}

/** Setup counts as done only once all of it has passed. After a failure or a crash it starts over. */
export async function openLane(lane: Lane, needs: LaneNeeds, signal?: AbortSignal): Promise<LaneOpening> {
  signal?.throwIfAborted();
  await finishPendingMerge(lane);
  await bringToTip(lane, { underReview: false });
  const directory = await realpath(lane.directory);
  if (lane.state.stage === "set-up") return { status: "open", directory };

  const carried = await carryInto(lane.site, lane.folder, needs.carry);
  await lane.save({ extras: carried });
  const options = { cwd: directory, env: lane.site.env, timeoutMs: needs.timeoutMs, signal };
  for (const command of needs.setup) {
    const result = await runRecorded(lane.commands, command, options);
    if (result.status !== "passed") return { status: "setup_failed", result };
  }
  if (needs.setup.length > 0) {
    await lane.save({ extras: [...new Set([...carried, ...(await untrackedIn(lane.git))])] });
    // Undoes what setup did to tracked files, such as a rewritten lock file.
    await bringToTip(lane, { underReview: false });
  }
  await lane.save({ stage: "set-up" });
  return { status: "open", directory };
}
