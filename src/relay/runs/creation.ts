import { RelayError } from "../../contract/errors.ts";
import type { LaterLanding, RunRequest } from "../../contract/runs.ts";
import { continuedBranch } from "../../machines/run/pull-request.ts";
import { isQueued } from "../../machines/run/queue.ts";
import { changesFiles } from "../../machines/workflow/routes.ts";
import { countActors, listActors } from "../engine/listing.ts";
import { unlessDamaged } from "../engine/snapshots.ts";
import type { Transaction } from "../engine/transaction.ts";
import { assignOwner } from "../hosts/ownership.ts";
import { readRun } from "./actors.ts";
import { readCooldowns } from "./cooldowns.ts";
import { predecessorOf } from "./follow-up.ts";
import { takeOver } from "./later-landing.ts";
import { recordAnswer } from "./pull-request-records.ts";
import { withPushConsent } from "./push-consent.ts";
import { lastPlace } from "./queue/admission.ts";
import { beginUndo } from "./undoing.ts";

/** A model that is woken by the end of its run could otherwise start one after another for ever. */
const MAX_UNATTENDED_RUNS = 3;
/** The end of a queued run wakes nobody, and a user may well dictate a list. */
const MAX_UNATTENDED_QUEUED = 20;

/** Opens the room of a new run, and returns its code. */
export type OpenRoom = (tx: Transaction, run: { runId: string; managerSessionID: string }) => Promise<string>;

/** Creates the run with its room and ownerships, or nothing. The same run id a second time changes nothing. */
export async function createRun(
  tx: Transaction,
  whole: RunRequest,
  hostId: string,
  openRoom: OpenRoom,
): Promise<void> {
  const { runId, landing, follows: _, queue: isToWait, answers, pushesByDefault, ...own } = whole;
  if (await tx.actor(runId)) return;
  if (landing) await refuseIfUsersChange(tx, whole.origin, landing);
  const inherited = landing?.undo
    ? await beginUndo(tx, whole, landing.parentRunId)
    : landing && (await takeOver(tx, whole, landing));
  const asked = { ...own, ...(await predecessorOf(tx, whole)), ...inherited };
  // The branch is fixed now, since the consent is for that one, whatever becomes of the parent while the run waits.
  const request = { ...asked, continues: continuedBranch(asked), ...withPushConsent(asked, pushesByDefault) };
  if (answers) await recordAnswer(tx, answers);
  const { managerSessionID, project, origin } = request;
  const awaitsParent = request.follows && !(await readRun(tx, request.follows.id)).context.end;
  const queue = isToWait || awaitsParent ? { ...(await lastPlace(tx, project)), awaitsParent } : undefined;
  if (!queue) await refuseIfDirectoryIsInUse(tx, request);
  if (origin === "tool")
    await refuseIfUnattended(tx, managerSessionID, queue ? MAX_UNATTENDED_QUEUED : MAX_UNATTENDED_RUNS);

  // A manager session that the relay made has no user who would take it to another OpenCode.
  const madeForRun = ["command", "tool", "forge"].includes(origin) ? undefined : runId;
  await assignOwner(tx, { subject: runId, kind: "run", project, hostId, runId });
  await assignOwner(tx, { subject: managerSessionID, kind: "session", project, hostId, runId: madeForRun });
  await tx.insert("participation", { sessionID: managerSessionID, runId, alias: "manager" });

  const roomCode = await openRoom(tx, { runId, managerSessionID });
  const cooldowns = await readCooldowns(tx);
  await tx.create("run", runId, { ...request, id: runId, roomCode, cooldowns, queue }, project);
}

/** Another agent may land or undo only what such an agent asked for. What the user had done or delivered stays their decision. */
async function refuseIfUsersChange(
  tx: Transaction,
  origin: RunRequest["origin"],
  { parentRunId, undo }: LaterLanding,
): Promise<void> {
  if ((origin !== "mcp" && origin !== "a2a") || (await readRun(tx, parentRunId)).context.origin === origin)
    return;
  const action = undo ? "undo" : "land";
  throw new RelayError(
    "NEEDS_PERSON",
    `You did not start ${parentRunId}, so only a user may ${action} it. They can run \`team-relay ${action} ${parentRunId}\`.`,
  );
}

async function refuseIfDirectoryIsInUse(
  tx: Transaction,
  { root, inPlace, workflow }: Pick<RunRequest, "root" | "inPlace" | "workflow">,
): Promise<void> {
  if (!inPlace || !changesFiles(workflow)) return;
  for (const { id } of await listActors(tx, { machine: "run", open: true })) {
    const other = await readRun(tx, id).catch(unlessDamaged);
    if (other?.context.root !== root || !other.context.inPlace || !changesFiles(other.context.workflow))
      continue;
    if (isQueued(other.context)) continue;
    throw new RelayError(
      "CONFLICT",
      `${id} is already working in ${root}, and two runs cannot edit one directory. Wait for it, queue the task with /team-queue, or end it with /team-stop ${id}.`,
    );
  }
}

async function refuseIfUnattended(tx: Transaction, sessionID: string, most: number): Promise<void> {
  const { db } = tx;
  const lastTyped = (await db.claim.findUnique({ where: { subject: sessionID } }))?.updatedAt ?? 0;
  const parts = await db.participation.findMany({ where: { sessionID } });
  if (parts.some(({ workerId }) => workerId))
    throw new RelayError("FORBIDDEN", "A worker cannot start a team.");
  const unattended = { ids: parts.map(({ runId }) => runId), createdSince: lastTyped };
  if ((await countActors(tx, unattended)) < most) return;
  throw new RelayError(
    "FORBIDDEN",
    `You have started ${most} runs since the user last spoke. Tell them where things stand, and end your turn.`,
  );
}
