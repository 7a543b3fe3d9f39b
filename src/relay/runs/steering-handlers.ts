import { RelayError } from "../../contract/errors.ts";
import type { Action, Authority } from "../../contract/interventions.ts";
import type { Input, Output } from "../../contract/operations/index.ts";
import type { Caller } from "../../contract/operations/operation.ts";
import type { teamOperations } from "../../contract/operations/teams.ts";
import type { LaterLanding } from "../../contract/runs.ts";
import { newRunId } from "../../contract/runs.ts";
import { transactOnce } from "../engine/receipts.ts";
import { unlessDamaged } from "../engine/snapshots.ts";
import type { Handlers, Services } from "../services.ts";
import { readRun } from "./actors.ts";
import { cleanUpRun, cleanUpWorker, requireUser } from "./cleanup.ts";
import { findChange } from "./find-change.ts";
import { findRun } from "./find-run.ts";
import { intervene } from "./intervening.ts";
import { describeSettings, settingsForRetry } from "./new-settings.ts";
import { replyToPermission } from "./permissions.ts";
import { closeQuarantinedRun } from "./quarantine.ts";
import { statusOf } from "./status.ts";

const changes: Record<Action, (whom: string) => string> = {
  retry: (whom) => `${whom} is trying again.`,
  reassign: (whom) => `${whom} is stopped, and another worker takes over its assignment.`,
  unblock: (whom) => `${whom} goes on with your answer.`,
  nudge: (whom) => `${whom} gets the note with its next turn.`,
  pause: (whom) => `${whom} is paused.`,
  resume: (whom) => `${whom} goes on.`,
  cancel: (whom) => `${whom} is canceled.`,
  approve: () => "Approved.",
  waive: () => "Those failures are waived for this run.",
  extend: (whom) => `${whom} is extended.`,
  amend: () => "The task is amended for the whole team, and no earlier verdict counts.",
};

type SteeringOperations = Pick<
  typeof teamOperations,
  "team_intervene" | "permission_reply" | "team_apply_policy" | "team_cleanup"
>;

/** The operations with which a user, a manager or another agent steers a run. */
export function steeringHandlers(services: Services): Handlers<SteeringOperations> {
  const { engine, hosts } = services;

  async function findOwnRun(
    which: { runId?: string; roomCode?: string },
    caller: Caller,
  ): Promise<{ runId: string; by: Authority }> {
    const runId = await findRun(engine, which, caller);
    if (caller.as === "person" || caller.as === "agent") return { runId, by: caller.as };
    if ((await readRun(engine, runId)).context.managerSessionID === caller.sessionID)
      return { runId, by: "manager" };
    throw new RelayError(
      "FORBIDDEN",
      "Only the manager steers a run. To ask for help, end your turn with [TEAM_BLOCKER].",
    );
  }

  /** Starts the small run that lands or undoes a change, in an OpenCode that stays open in its project. */
  async function launchLater(landing: LaterLanding): Promise<string> {
    const { id, project, task } = (await readRun(engine, landing.parentRunId)).context;
    const host = hosts.openIn(project);
    if (!host) {
      const command = `team-relay ${landing.undo ? "undo" : "land"} ${id}`;
      throw new RelayError(
        "NOT_FOUND",
        `No OpenCode is open in ${project}. Open one, or run \`${command}\`.`,
      );
    }
    const launch = { runId: newRunId(), task, landing, origin: "cli" } as const;
    return (await hosts.directCall(host.id, "run.launch", launch)).runId;
  }

  async function steer(
    { action, runId: named, roomCode, ...details }: Input<"team_intervene">,
    caller: Caller,
  ): Promise<Output<"team_intervene">> {
    if (action === "undo" || action === "land") {
      if (caller.as !== "person")
        throw new RelayError(
          "NEEDS_PERSON",
          `Only a user can ${action} a change. They can run \`team-relay ${action}\`.`,
        );
      const parent = roomCode ? await findRun(engine, { runId: named, roomCode }, caller) : named;
      const undo = action === "undo";
      const parentRunId = await findChange(engine, { runId: parent, undo }, caller);
      const runId = await launchLater({ parentRunId, undo });
      const { status, nextStep } = await statusOf(engine, runId);
      return { runId, action, changed: `${runId} has started.`, status, nextStep };
    }
    const { runId, by } = await findOwnRun({ runId: named, roomCode }, caller);
    const settings =
      action === "retry" ? await settingsForRetry(services, runId, { ...details, by }) : undefined;
    const intervention = await transactOnce(engine, caller, (tx) =>
      intervene(tx, runId, action, { ...details, by, settings }),
    );
    const { status, nextStep } = await statusOf(engine, runId);
    return {
      runId,
      ...intervention,
      changed: [
        changes[action](intervention.targetAlias ?? "The run"),
        typeof settings === "object" && `It takes the new settings: ${describeSettings(settings)}.`,
      ]
        .filter(Boolean)
        .join(" "),
      status,
      nextStep,
    };
  }

  return {
    team_intervene: steer,

    permission_reply: (input) => replyToPermission(services, input),

    async team_apply_policy({ action, targetAlias, itemId, ...which }, caller) {
      const { runId } = await findOwnRun(which, caller);
      const { recommendedActions: offered, workers } = await statusOf(engine, runId);
      const fitting = offered.filter(
        (each) =>
          each.action === action &&
          (targetAlias === undefined || each.targetAlias === targetAlias.toLowerCase()),
      );
      if (fitting.length === 1) {
        const target = workers.find(({ alias }) => alias === fitting[0]?.targetAlias);
        // A turn that hangs would never read a nudge.
        const interrupt = target?.health === "stalled" || undefined;
        return steer({ action, runId, targetAlias: fitting[0]?.targetAlias, interrupt, itemId }, caller);
      }
      const valid = offered
        .map((each) => [each.action, each.targetAlias].filter(Boolean).join(" for "))
        .join("; ");
      const cause = fitting.length > 1 ? "Name the targetAlias" : `The status does not offer ${action}`;
      throw new RelayError("CONFLICT", `${cause}. It offers: ${valid || "nothing"}.`);
    },

    async team_cleanup({ targetAlias, force = false, ...which }, caller) {
      const { runId, by } = await findOwnRun(which, caller);
      if (force && !targetAlias && !(await readRun(engine, runId).catch(unlessDamaged))) {
        requireUser(runId, by);
        return closeQuarantinedRun(engine, runId);
      }
      return targetAlias
        ? cleanUpWorker(services, runId, targetAlias, force, by)
        : cleanUpRun(services, runId, force, by);
    },
  };
}
