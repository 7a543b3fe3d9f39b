import { z } from "zod";
import { landModes } from "../../contract/landing.ts";
import { choice, name } from "../../contract/operations/arguments.ts";
import type { LaterLanding } from "../../contract/runs.ts";
import type { RunStatus } from "../../contract/status.ts";
import { projectOf } from "../project.ts";
import { inOpenCode } from "./hosting.ts";
import { agent, defineTool, type HubAccess, type McpTool } from "./tool.ts";

const undo = defineTool({
  name: "relay-team-undo",
  description:
    "Take the change of a run that you started out of the project's files again. Later edits stay. Returns a small run for relay-team-wait.",
  input: z.strictObject({ runId: name }),
  readOnly: false,
  run: async ({ runId }, hub) =>
    launch(hub, await hub.call("run_find_undoable", { runId }, agent), { undo: true }),
});

const land = defineTool({
  name: "relay-team-land",
  description:
    "Deliver the accepted change of a run that you started: one that was not applied, was undone, or is wanted in another form. Returns a small run for relay-team-wait.",
  input: z.strictObject({ runId: name, as: choice(landModes).optional() }),
  readOnly: false,
  run: async ({ runId, as }, hub) =>
    launch(hub, await hub.call("run_find_landable", { runId, as }, agent), { as }),
});

/** These act on the change of a run that is over. */
export const changeTools: McpTool[] = [undo, land];

async function launch(
  hub: HubAccess,
  parent: RunStatus,
  how: Omit<LaterLanding, "parentRunId">,
): Promise<object> {
  const landing = { ...how, parentRunId: parent.runId };
  const { runId, status, notices } = await inOpenCode(hub, { project: projectOf(parent) }, (host) =>
    hub.call("run_launch", { ...host, task: parent.task, landing }, agent),
  );
  return { runId, status, notices, nextStep: "Call relay-team-wait with this runId." };
}
