import { RelayError } from "../../contract/errors.ts";
import type { Action, Authority } from "../../contract/interventions.ts";
import type { Input, Output } from "../../contract/operations/index.ts";
import type { Caller } from "../../contract/operations/operation.ts";
import type { queueOperations } from "../../contract/operations/queue.ts";
import type { Started, teamOperations } from "../../contract/operations/teams.ts";
import { describeConfirmation, type LaterLanding, newRunId } from "../../contract/runs.ts";
import { checkCommandsOf } from "../../machines/run/baseline.ts";
import { readWorkflow } from "../../machines/workflow/read.ts";
import { changesFiles } from "../../machines/workflow/routes.ts";
import { countActors, listActors } from "../engine/listing.ts";
import { transactOnce } from "../engine/receipts.ts";
import { unlessDamaged } from "../engine/snapshots.ts";
import type { Handlers, Services } from "../services.ts";
import { readRun } from "./actors.ts";
import { cleanUpRun, cleanUpWorker, requireUser } from "./cleanup.ts";
import { createRun, type OpenRoom } from "./creation.ts";
import { findRun } from "./find-run.ts";
import { findFollowed } from "./follow-up.ts";
import { intervene } from "./intervening.ts";
import { findLandable, whenRemoved } from "./later-landing.ts";
import { describeSettings, settingsForRetry } from "./new-settings.ts";
import { replyToPermission } from "./permissions.ts";
import { closeQuarantinedRun } from "./quarantine.ts";
import { queueHandlers } from "./queue/handlers.ts";
import { upcomingBeside } from "./queue/upcoming.ts";
import { placeOf, statusOf } from "./status.ts";
import { findUndoable } from "./undoing.ts";
import { describeComingPush } from "./view/pull-request.ts";
import { reportPartsOf } from "./view/report.ts";
import { viewOf } from "./view/view.ts";

export const LONGEST_PAGE = 200;

const changes: Record<Action, (whom: string) => string> = {
  retry: (whom) => `${whom} is trying again.`,
  reassign: (whom) => `${whom} is fenced off, and another worker takes over its assignment.`,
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

export function teamHandlers(
  services: Services,
  openRoom: OpenRoom,
): Handlers<typeof teamOperations & typeof queueOperations> {
  const { engine, hosts } = services;

  async function started(runId: string): Promise<Started> {
    const run = await readRun(engine, runId);
    const { roomCode, managerSessionID, settings } = run.context;
    const { envFiles, warnings = [] } = settings;
    const checks = checkCommandsOf(run.context);
    const confirmation = changesFiles(run.context.workflow)
      ? describeConfirmation({ ...settings, checks })
      : [];
    const notices = [...confirmation, ...describeComingPush(run.context), ...warnings];
    const queue = await placeOf(engine, run.context);
    return { runId, roomCode, managerSessionID, status: viewOf(run).status, queue, envFiles, notices };
  }

  async function runsOfHost(ticket: string): Promise<string[]> {
    const where = { hostId: (await hosts.withTicket(ticket)).id, kind: "run" };
    return (await engine.store.db.claim.findMany({ where })).map(({ subject }) => subject);
  }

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
  async function launchLater(landing: LaterLanding): Promise<Started> {
    const { id, project, task } = (await readRun(engine, landing.parentRunId)).context;
    const host = hosts.connected().find((each) => each.adopts && each.project === project);
    if (!host) {
      const command = `team-relay ${landing.undo ? "undo" : "land"} ${id}`;
      throw new RelayError(
        "NOT_FOUND",
        `No OpenCode is open in ${project}. Open one, or run \`${command}\`.`,
      );
    }
    const launch = { runId: newRunId(), task, landing, origin: "cli" } as const;
    return started((await hosts.directCall(host.id, "run.launch", launch)).runId);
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
      const { runId } = await launchLater(
        action === "undo"
          ? { parentRunId: await findUndoable(engine, parent, caller), undo: true }
          : { parentRunId: await findLandable(engine, { runId: parent }, caller) },
      );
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
    ...queueHandlers(services, started),

    workflow_read: async (file) => readWorkflow(file),

    async run_create(request, { hostId = "" }) {
      if (request.landing && !request.landing.undo) await whenRemoved(services, request.landing.parentRunId);
      await engine.transact((tx) => createRun(tx, request, hostId, openRoom));
      return started(request.runId);
    },

    async run_launch({ ticket, hostId, ...start }, caller) {
      const host = ticket === undefined ? hostId : (await hosts.withTicket(ticket)).id;
      if (host === undefined) throw new RelayError("INVALID_INPUT", "Give a ticket or a hostId.");
      const { runId } = await hosts.directCall(host, "run.launch", {
        runId: newRunId(),
        ...start,
        origin: caller.as === "agent" ? "mcp" : "cli",
      });
      return started(runId);
    },

    async run_adopt({ ticket, runId: named }, caller) {
      const runId = await findRun(engine, { runId: named }, caller);
      await hosts.reassign({ runIds: [runId], successor: await hosts.withTicket(ticket) });
      return started(runId);
    },

    run_find_landable: async (which, caller) =>
      statusOf(engine, await findLandable(engine, which, caller), true),

    run_find_undoable: async ({ runId }, caller) =>
      statusOf(engine, await findUndoable(engine, runId, caller), true),

    async run_report({ runId }) {
      const { context: run } = await readRun(engine, runId);
      if (!run.end) throw new RelayError("CONFLICT", `${runId} is still going, and has no report yet.`);
      return reportPartsOf(run);
    },

    run_find_followed: ({ runId }, caller) => findFollowed(engine, runId, caller),

    async run_list({ limit, offset, open, project, ticket, detail }) {
      const ids = ticket === undefined ? undefined : await runsOfHost(ticket);
      const filter = { machine: "run", open, project, ids };
      const page = { first: "newest", skip: offset, take: Math.min(limit, LONGEST_PAGE) } as const;
      const rows = await listActors(engine, filter, page);
      const found = await Promise.all(
        rows.map(({ id }) => statusOf(engine, id, detail).catch(unlessDamaged)),
      );
      return {
        runs: found.filter((run) => run !== undefined),
        setAside: rows.flatMap(({ id }, index) => (found[index] ? [] : id)),
        total: await countActors(engine, filter),
      };
    },

    async team_status(input, caller) {
      const runId = await findRun(engine, input, caller);
      const status = services.liveWork.addTo(await statusOf(engine, runId, input.detail));
      return caller.as === "person" ? { ...status, upcoming: await upcomingBeside(engine, runId) } : status;
    },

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
