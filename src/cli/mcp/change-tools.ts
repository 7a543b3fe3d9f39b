import { z } from "zod";
import { landModes } from "../../contract/landing.ts";
import { choice, name } from "../../contract/operations/arguments.ts";
import type { Handling } from "../../contract/runs.ts";
import { projectOf } from "../project.ts";
import { inOpenCode } from "./hosting.ts";
import { agent, defineTool, type HubAccess, type McpTool } from "./tool.ts";

const undo = defineTool({
  name: "relay-team-undo",
  description:
    "Take the change of a run that you started out of the project's files again. Later edits stay. Returns a small run for relay-team-wait.",
  input: z.strictObject({ runId: name }),
  readOnly: false,
  run: ({ runId }, hub) => launch(hub, runId, { undo: true }),
});

const land = defineTool({
  name: "relay-team-land",
  description:
    "Deliver the accepted change of a run that you started: one that was not applied, was undone, or is wanted in another form. Returns a small run for relay-team-wait.",
  input: z.strictObject({ runId: name, as: choice(landModes).optional() }),
  readOnly: false,
  run: ({ runId, as }, hub) => launch(hub, runId, { as }),
});

/** These act on the change of a run that is over. */
export const changeTools: McpTool[] = [undo, land];

async function launch(hub: HubAccess, named: string, handling: Handling): Promise<object> {
  const parent = await hub.call("run_find_change", { runId: named, ...handling }, agent);
  const landing = { ...handling, parentRunId: parent.runId };
  const { runId, status, notices } = await inOpenCode(hub, { project: projectOf(parent) }, (host) =>
    hub.call("run_launch", { ...host, task: parent.task, landing }, agent),
  );
  return { runId, status, notices, nextStep: "Call relay-team-wait with this runId." };
}
