import { homedir } from "node:os";
import { dirname, resolve } from "node:path";
import { z } from "zod";
import { CallerChoices, forLaunch } from "../../contract/caller-choices.ts";
import { RelayError } from "../../contract/errors.ts";
import { expandHome } from "../../contract/home.ts";
import { actions } from "../../contract/interventions.ts";
import { choice, count, name, text } from "../../contract/operations/arguments.ts";
import { operations } from "../../contract/operations/index.ts";
import { describeEnvFiles } from "../../contract/runs.ts";
import { isOver } from "../../contract/status.ts";
import type { UserHub } from "../context.ts";
import { projectAt } from "../project.ts";
import { hasItem } from "../runs/standstill.ts";
import { readStatus } from "../runs/statuses.ts";
import { inOpenCode, reopen } from "./hosting.ts";
import { agent, defineTool, type HubAccess, type McpTool } from "./tool.ts";
import { waitForRun } from "./waiting.ts";

/** Clients commonly give up on a call after 60 s. */
const DEFAULT_WAIT_SECONDS = 50;
const LONGEST_WAIT_SECONDS = 3600;

const start = defineTool({
  name: "relay-team-start",
  description:
    "Hand a coding task to a team that plans, builds, checks and reviews it in a copy of the project. Returns once the run has started: then call relay-team-wait. The team has not seen your conversation.",
  input: z.strictObject({
    task: text,
    project: name.optional().describe("The project's folder. The default is where this server was started"),
    follows: name.optional().describe("A run to go on from, with its task, plan and work, landed or not"),
    ...CallerChoices.shape,
  }),
  readOnly: false,
  async run({ task, project: named, follows, ...choices }, hub, { progress }) {
    if (task.trim() === "") throw new RelayError("INVALID_INPUT", "task is required and may not be empty.");
    const parent =
      follows === undefined ? undefined : await hub.call("run_find_followed", { runId: follows }, agent);
    const project = projectNamed(named ?? parent?.project, hub);
    progress(`Starting a team in ${project}.`);
    const { envFiles, notices, ...started } = await inOpenCode(
      hub,
      { project, queue: choices.queue },
      (host) => hub.call("run_launch", { ...host, task, follows, ...forLaunch(choices) }, agent),
    );
    return {
      ...started,
      project,
      notices: [...describeEnvFiles(envFiles), ...(notices ?? [])],
      nextStep: "Call relay-team-wait with this runId.",
    };
  },
});

const wait = defineTool({
  name: "relay-team-wait",
  description:
    "Wait until a run is over or needs somebody, and return its report or what it needs. If it is still going after timeoutSeconds, call again.",
  input: z.strictObject({
    runId: name,
    timeoutSeconds: count
      .refine((seconds) => seconds <= LONGEST_WAIT_SECONDS, `may be at most ${LONGEST_WAIT_SECONDS}`)
      .optional()
      .describe(`The default is ${DEFAULT_WAIT_SECONDS}. Keep it below your own timeout for a tool call`),
  }),
  readOnly: true,
  run: ({ runId, timeoutSeconds = DEFAULT_WAIT_SECONDS }, hub, call) =>
    waitForRun(asAgent(hub), runId, timeoutSeconds * 1000, call),
});

const intervene = defineTool({
  name: "relay-team-intervene",
  description:
    "Steer a run, or one worker (targetAlias). amend: change the task, with note. unblock: answer a blocked worker, with note. nudge: add a note for its next turn, or now with interrupt. retry: redo the assignment or failed operation, on model if given. reassign: give it to a fresh worker. pause, resume: stop, go on. cancel: end for good. Only the user may approve, waive or extend.",
  input: operations.team_intervene.input
    .pick({ targetAlias: true, note: true, handoffTo: true, model: true, interrupt: true })
    .extend({ runId: name, action: choice(actions) }),
  readOnly: false,
  async run(intervention, hub) {
    const { runId, action, targetAlias } = intervention;
    const before = await readStatus(asAgent(hub), runId);
    const onlyLacksHost =
      action === "resume" &&
      !targetAlias &&
      !isOver(before) &&
      hasItem(before, "host_away") &&
      !hasItem(before, "paused");
    const result = onlyLacksHost
      ? { runId: before.runId, action, changed: "OpenCode was started for the run." }
      : await hub.call("team_intervene", intervention, agent);
    if (action !== "pause") await reopen(hub, await readStatus(asAgent(hub), runId));
    const { status, nextStep } = await readStatus(asAgent(hub), runId);
    return { ...result, status, nextStep };
  },
});

/** The tools with which another coding agent hands a task to a team. They act as a model, never as the user. */
export const teamTools: McpTool[] = [start, wait, intervene];

function asAgent({ call, follow }: HubAccess): UserHub {
  return { call: (operation, input) => call(operation, input, agent), follow };
}

function projectNamed(named: string | undefined, { cwd }: HubAccess): string {
  const advice = "Give the project's folder as project.";
  // Desktop clients start their servers there.
  if (named === undefined && (cwd === homedir() || cwd === dirname(cwd)))
    throw new RelayError(
      "INVALID_INPUT",
      `This server was started in ${cwd}, which is no project. ${advice}`,
    );
  return projectAt(resolve(cwd, expandHome(named ?? ".")), advice);
}
