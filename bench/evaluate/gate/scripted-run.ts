import { randomUUID } from "node:crypto";
import { hubOf } from "../../../src/cli/context.ts";
import { statusAtRest } from "../../../src/cli/runs/follow.ts";
import { statusWhen } from "../../../src/cli/runs/statuses.ts";
import { createHubClient } from "../../../src/client/hub/client.ts";
import { systemClock } from "../../../src/contract/clock.ts";
import { effects } from "../../../src/contract/effects.ts";
import { RelayError } from "../../../src/contract/errors.ts";
import { type Environment, findHome } from "../../../src/contract/home.ts";
import { isOver, type RunStatus } from "../../../src/contract/status.ts";
import type { HostContext } from "../../../src/host/context.ts";
import { execute } from "../../../src/host/effects.ts";
import { createEnvironments } from "../../../src/host/environment/environments.ts";
import { Host } from "../../../src/host/host.ts";
import { createContainment } from "../../../src/host/sandbox/containment.ts";
import { Activity } from "../../../src/host/sessions/activity.ts";
import { createWorkspaces } from "../../../src/host/workspace/workspaces.ts";
import { type Attempt, attemptOf } from "../attempt.ts";
import type { Evaluation } from "../evaluation.ts";
import { type Task, titleOf, withStart } from "../tasks.ts";
import { idleRuntime } from "./idle-runtime.ts";
import type { Team } from "./scripted-team.ts";

/** A whole run on the real hub and the real host. Only the workers' turns are the script's, so it needs no OpenCode. */
export function runScripted(
  evaluation: Evaluation,
  workflow: string,
  task: Task,
  team: Team,
): Promise<Attempt> {
  const { env, options, signal } = evaluation;
  // A second round would bring the same change again.
  const settings = { ...task.commands, workflow, maxRounds: 1, land: "apply", approvePlan: false };
  const hasStopped = (run: RunStatus): boolean => isOver(run) || run.status === "blocked";

  return withStart(evaluation, task, async (project) => {
    const ticket = randomUUID();
    const host = new Host(
      contextFor(env, project, settings),
      { pid: process.pid, adopts: false, ticket },
      playing(team),
    );
    const hub = hubOf({ env, cwd: project });
    await host.connect();
    try {
      const { runId } = await hub.call("run_launch", { ticket, task: task.message });
      const limit = AbortSignal.timeout(options.attemptMs);
      const run = await statusWhen(hub, runId, hasStopped, AbortSignal.any([signal, limit]));
      const attempt = run && (await attemptOf(evaluation, task, run, project));
      if (!run || !isOver(run)) await hub.call("team_intervene", { runId, action: "cancel" });
      await statusAtRest(hub, runId);

      // Such a run has judged nothing, and must not count as a refusal.
      const fault = run?.attentionItems.find(({ kind, targetAlias }) => kind === "fault" || targetAlias);
      if (attempt && !fault) return attempt;
      const cause = fault?.reason ?? (limit.aborted ? "It was out of time." : "It was interrupted.");
      throw new RelayError(
        "INTERNAL",
        `The run of ${workflow} on ${titleOf(task)} came to no verdict. ${cause}`,
      );
    } finally {
      await host.leave();
    }
  });
}

function playing(team: Team): typeof execute {
  return async (context, type, input, execution) => {
    if (type !== "session.prompt") return execute(context, type, input, execution);
    const { sessionID, letter } = effects[type].input.parse(input);
    const session = await context.runtime.session(sessionID);
    if (letter.wakes) execution.tell({ kind: "started" });
    const text =
      session && letter.content.kind === "work" ? await team(letter.content, session.directory) : "";
    return { effect: type, result: { outcome: { kind: "finished", text } } };
  };
}

export function contextFor(env: Environment, project: string, options: object): HostContext {
  const home = findHome(env);
  const activity = new Activity(systemClock);
  const environments = createEnvironments({ home, env });
  return {
    hostId: randomUUID(),
    hub: createHubClient(env),
    runtime: idleRuntime(env),
    workspaces: createWorkspaces({ home, env }, environments),
    containment: createContainment({ home, env, project, environments, activity }),
    toolPrefix: "relay_",
    clock: systemClock,
    project,
    activity,
    environments,
    home,
    env,
    options,
  };
}
