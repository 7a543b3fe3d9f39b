import { messageOf } from "../../contract/errors.ts";
import { findHome } from "../../contract/home.ts";
import { workerLabel } from "../../contract/labels.ts";
import type { RunStatus } from "../../contract/status.ts";
import type { Screen } from "./screen.ts";

export const workersCommand = {
  id: "team-relay.workers",
  title: "Open a worker's session",
  group: "Team",
  slash: "team-workers",
};

/** Lets a user open a worker's session, which OpenCode's own list of sessions leaves out. */
export async function pickWorker(screen: Screen): Promise<void> {
  const sessionID = screen.currentSession();
  const { runsOf } = await import("./watch-runs.ts");
  let runs: RunStatus[];
  try {
    runs = sessionID ? await runsOf(findHome(process.env), sessionID) : [];
  } catch (error) {
    screen.toast(messageOf(error));
    return;
  }

  const options = runs.flatMap(({ runId, workers }) =>
    workers.flatMap((worker) =>
      worker.sessionID
        ? {
            title: worker.alias,
            description: workerLabel(worker).words,
            category: runId,
            value: worker.sessionID,
          }
        : [],
    ),
  );
  if (options.length > 0) screen.choose(workersCommand.title, options, screen.openSession);
  else screen.toast("No team run was found for this session. Start one with /team <task>.");
}
