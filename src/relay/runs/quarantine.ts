import type { Output } from "../../contract/operations/index.ts";
import type { AttentionItem } from "../../contract/status.ts";
import { inboxId } from "../../machines/inbox/inbox.ts";
import type { Member } from "../../machines/run/slots.ts";
import { workerId } from "../../machines/worker/worker.ts";
import type { Engine } from "../engine/engine.ts";
import { closeActors } from "../engine/listing.ts";
import { type Reader, unlessDamaged } from "../engine/snapshots.ts";
import { readWorker, type WorkerSnapshot } from "./actors.ts";

// An actor that cannot be restored is quarantined. It sends no event, so no chart knows of that, and the hub reports it.

/** Undefined if the worker is quarantined, or the inbox through which it would be prompted. */
export function readRestorableWorker(
  reader: Reader,
  runId: string,
  alias: string,
): Promise<WorkerSnapshot | undefined> {
  const read = async (): Promise<WorkerSnapshot> => {
    const worker = await readWorker(reader, workerId(runId, alias));
    if (worker.context.sessionID) await reader.actor(inboxId(worker.context.sessionID));
    return worker;
  };
  return read().catch(unlessDamaged);
}

export function quarantineItem({ alias }: Member): AttentionItem {
  return {
    kind: "fault",
    severity: "critical",
    targetAlias: alias,
    reason: `What is stored of ${alias} cannot be restored, so it has been quarantined.`,
    suggestedAction: "cancel",
    advice:
      "`team-relay verify` says why. A later version may restore it. Otherwise `cancel` the run, and start it again.",
  };
}

/** Takes it off the lists of open runs. Its snapshot and journal stay as they are. */
export async function closeQuarantinedRun(engine: Engine, runId: string): Promise<Output<"team_cleanup">> {
  await engine.transact((tx) => closeActors(tx, runId));
  const note = `It cannot be restored, so it is only closed. Its files stay in the relay's home, in worktrees/${runId} and runs/${runId}.`;
  return { runId, cleaned: [], note };
}
