import { RelayError } from "../../contract/errors.ts";
import type { queueOperations } from "../../contract/operations/queue.ts";
import type { Started, teamOperations } from "../../contract/operations/teams.ts";
import { describeConfirmation, newRunId } from "../../contract/runs.ts";
import { checkCommandsOf } from "../../machines/run/baseline.ts";
import { readWorkflow } from "../../machines/workflow/read.ts";
import { changesFiles } from "../../machines/workflow/routes.ts";
import { countActors, listActors } from "../engine/listing.ts";
import { unlessDamaged } from "../engine/snapshots.ts";
import type { Handlers, Services } from "../services.ts";
import { readRun } from "./actors.ts";
import { createRun, type OpenRoom } from "./creation.ts";
import { findChange } from "./find-change.ts";
import { findRun } from "./find-run.ts";
import { findFollowed } from "./follow-up.ts";
import { whenRemoved } from "./later-landing.ts";
import { queueHandlers } from "./queue/handlers.ts";
import { upcomingBeside } from "./queue/upcoming.ts";
import { placeOf, statusOf } from "./status.ts";
import { steeringHandlers } from "./steering-handlers.ts";
import { describeComingPush } from "./view/pull-request.ts";
import { reportPartsOf } from "./view/report.ts";
import { viewOf } from "./view/view.ts";

export const LONGEST_PAGE = 200;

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

  return {
    ...queueHandlers(services, started),
    ...steeringHandlers(services),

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

    run_find_change: async (which, caller) => statusOf(engine, await findChange(engine, which, caller), true),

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
  };
}
