import { whoApproves } from "../../cluster/worker/presentation.ts";
import type { Order, Runner, Steer } from "../../cluster/worker/runner.ts";
import { RelayError } from "../../contract/errors.ts";
import { LaterAction } from "../../contract/interventions.ts";
import { isOver, type RunStatus } from "../../contract/status.ts";
import type { UserHub } from "../context.ts";
import type { OpenCode } from "../opencode/start.ts";
import { statusAtRest } from "../runs/follow.ts";
import { findPrompt } from "../runs/prompts.ts";
import { hasItem, quotaResetOf, standstillOf } from "../runs/standstill.ts";
import { readStatus, statusesOf, statusWhen } from "../runs/statuses.ts";

const CLEANUP_TIMEOUT_MS = 120_000;

/** A machine's hub and OpenCode, with nobody at its terminal. */
export interface Machine {
  readonly hub: UserHub;
  /** Whether a permission request is allowed. Otherwise it is rejected. */
  readonly auto: boolean;
  /** Runs an OpenCode in that directory for as long as `use` takes. */
  withHost<Result>(
    directory: string,
    signal: AbortSignal,
    use: (host: { opencode: OpenCode; ticket: string }) => Promise<Result>,
  ): Promise<Result>;
}

/** Each run has an OpenCode of its own, and only while it has a slot. Ending that OpenCode ends all spending. */
export function runnerOn(machine: Machine): Runner {
  const { hub } = machine;
  const runIn = async (project: string): Promise<string | undefined> =>
    (await hub.call("run_list", { project, limit: 1 })).runs[0]?.runId;

  async function carryOut(order: Order): Promise<RunStatus> {
    const { directory, signal, slot, job } = order;
    let runId = await runIn(directory);
    const delivery = { land: "branch", proposes: job.land === "pr" } as const;
    let hasStarted = false;
    for (;;) {
      signal.throwIfAborted();
      const run = await machine.withHost(directory, signal, async ({ opencode, ticket }) => {
        const { task, model, workflow: definition } = job;
        if (runId) await adopt(hub, runId, ticket);
        else ({ runId } = await hub.call("run_launch", { ticket, task, model, definition, ...delivery }));
        if (!hasStarted) await order.onStarted(steering(hub, runId, order), await readStatus(hub, runId));
        hasStarted = true;
        return follow(machine, opencode, runId, order);
      });
      if (isOver(run)) return run;
      slot.release();
      await waitForChange(hub, run, order);
      await waitForSlot(hub, run.runId, order);
    }
  }

  async function cleanUp(directory: string, { dropWork }: { dropWork: boolean }): Promise<boolean> {
    const runId = await runIn(directory);
    if (!runId) return false;
    const before = await readStatus(hub, runId);
    if (!dropWork && before.detail?.kept) return true;
    if (!isOver(before)) await hub.call("team_intervene", { runId, action: "cancel" });
    await hub.call("team_cleanup", { runId, force: dropWork });
    if ((await readStatus(hub, runId)).detail?.windingDown)
      await machine.withHost(directory, AbortSignal.timeout(CLEANUP_TIMEOUT_MS), async ({ ticket }) => {
        await hub.call("run_adopt", { ticket, runId });
        await statusAtRest(hub, runId);
      });
    const after = await readStatus(hub, runId);
    // After a removal that failed, nobody knows what is left.
    return !dropWork && (after.detail?.kept !== undefined || hasItem(after, "fault"));
  }

  return { carryOut, cleanUp };
}

/** Adoption pauses a run that was left alone for long, for a user who is not here. */
async function adopt(hub: UserHub, runId: string, ticket: string): Promise<void> {
  const isPaused = async (): Promise<boolean> =>
    (await readStatus(hub, runId)).attentionItems.some((item) => item.kind === "paused" && !item.targetAlias);
  const wasPaused = await isPaused();
  await hub.call("run_adopt", { ticket, runId });
  if (!wasPaused && (await isPaused())) await hub.call("team_intervene", { runId, action: "resume" });
}

/** Resolves with the status once the run is over or stands still. */
async function follow(machine: Machine, opencode: OpenCode, runId: string, order: Order): Promise<RunStatus> {
  const { hub, auto } = machine;
  for await (const run of statusesOf(hub, runId, order.signal)) {
    if (isOver(run)) {
      // Only the cleanup tells whether a canceled or failed run has left any work.
      if (run.status !== "completed") await hub.call("team_cleanup", { runId });
      const last = await statusAtRest(hub, runId);
      const reportParts = await hub.call("run_report", { runId });
      return { ...last, detail: last.detail && { ...last.detail, reportParts } };
    }
    if (hasItem(run, "host_away")) throw new RelayError("OPENCODE_FAILED", "OpenCode ended during the run.");
    const requests = run.attentionItems.filter(({ kind }) => kind === "permission");
    for (const item of requests)
      await (await findPrompt(opencode, run, item))?.reply({ reply: auto ? "once" : "reject" });
    if (requests.length > 0) continue;

    const standstill = standstillOf(run, false, Date.now());
    if (standstill === "outOfQuota") order.onOutOfQuota(quotaResetOf(run, Date.now()));
    void order.onStatus(run);
    if (standstill) return run;
  }
  throw order.signal.reason;
}

/** Until someone intervenes, or something that held the run up is gone, as when a quota resets. */
async function waitForChange(hub: UserHub, stopped: RunStatus, { signal }: Order): Promise<void> {
  const waitsOf = ({ attentionItems }: RunStatus): number =>
    attentionItems.filter(({ suggestedAction }) => suggestedAction === "wait").length;
  const hasChanged = (run: RunStatus): boolean =>
    isOver(run) ||
    run.interventionOutcomes.at(-1)?.at !== stopped.interventionOutcomes.at(-1)?.at ||
    waitsOf(run) < waitsOf(stopped);
  // The hub must know that the OpenCode is gone, or it would not give the run to the next.
  const isDue = (run: RunStatus): boolean => hasChanged(run) && (isOver(run) || hasItem(run, "host_away"));
  await statusWhen(hub, stopped.runId, isDue, signal);
  signal.throwIfAborted();
}

/** A run that is canceled meanwhile spends nothing more, and needs none. */
async function waitForSlot(hub: UserHub, runId: string, order: Order): Promise<void> {
  const settled = new AbortController();
  const waiting = AbortSignal.any([order.signal, settled.signal]);
  void order.onStatus(asWaiting(await readStatus(hub, runId)));
  await Promise.race([order.slot.take(waiting), statusWhen(hub, runId, isOver, waiting)]).finally(() =>
    settled.abort(),
  );
}

function steering(hub: UserHub, runId: string, order: Order): Steer {
  return async (operation, input) => {
    if (LaterAction.safeParse(input.action).success)
      throw new RelayError(
        "CONFLICT",
        `A remote run cannot ${input.action} on its worker. Use \`team-relay land\`.`,
      );
    // Otherwise whoever can write to the cluster could run any command here.
    if (input.action === "approve" && hasItem(await readStatus(hub, runId), "command_approval"))
      throw new RelayError("FORBIDDEN", whoApproves(runId));
    const output = await hub.call(operation, { ...input, runId, roomCode: undefined });
    // Whoever asked reads the status next, and must not find the run as it was.
    const now = await readStatus(hub, runId);
    const run = hasItem(now, "host_away") || isOver(now) ? asWaiting(now) : now;
    await order.onStatus(run);
    return isOver(now) ? output : { ...output, status: run.status, nextStep: run.nextStep };
  };
}

/** The hub would tell its user to open OpenCode. Here that happens by itself. */
function asWaiting(run: RunStatus): RunStatus {
  const summary = isOver(run) ? "It is ending." : "It goes on when its worker has a free slot.";
  const advice = { attentionItems: [], recommendedActions: [], policyDecisions: [] };
  return {
    ...run,
    ...advice,
    status: "queued",
    state: "queued",
    outcome: undefined,
    summary,
    nextStep: `Wait. ${summary}`,
  };
}
