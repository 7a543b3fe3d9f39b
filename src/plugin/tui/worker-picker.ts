import type { TuiPluginApi } from "@opencode-ai/plugin/tui";
import { messageOf } from "../../contract/errors.ts";
import { findHome } from "../../contract/home.ts";
import { workerLabel } from "../../contract/labels.ts";
import type { RunStatus } from "../../contract/status.ts";

/** Lets a person open a worker's session, which OpenCode's own list of sessions leaves out. */
export async function pickWorker({ route, ui }: TuiPluginApi): Promise<void> {
  const { current } = route;
  const sessionID = "params" in current ? current.params?.sessionID : undefined;
  const { runsOf } = await import("./watch-runs.ts");
  let runs: RunStatus[];
  try {
    runs = typeof sessionID === "string" ? await runsOf(findHome(process.env), sessionID) : [];
  } catch (error) {
    ui.toast({ message: messageOf(error) });
    return;
  }

  const options = runs.flatMap(({ runId, workers }) =>
    workers
      .filter((worker) => worker.sessionID)
      .map((worker) => ({
        title: worker.alias,
        description: workerLabel(worker).words,
        category: runId,
        value: worker.sessionID,
      })),
  );
  if (options.length === 0) {
    ui.toast({ message: "No team run was found for this session. Start one with /team <task>." });
    return;
  }
  ui.dialog.replace(() =>
    ui.DialogSelect({
      title: "Open a worker's session",
      options,
      onSelect({ value }) {
        ui.dialog.clear();
        route.navigate("session", { sessionID: value });
      },
    }),
  );
}
