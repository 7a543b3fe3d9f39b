import { isFromChat } from "../../../contract/runs.ts";
import { describeAbsence } from "../../../machines/run/interventions.ts";
import { isQueued } from "../../../machines/run/queue.ts";
import type { Run } from "../../../machines/run/run.ts";
import { countActors } from "../../engine/listing.ts";
import { type Actor, topState, unlessLost } from "../../engine/snapshots.ts";
import type { Reaction, Transaction } from "../../engine/transaction.ts";
import type { Entry } from "../../engine/writes.ts";
import { type RunSnapshot, readRun } from "../actors.ts";
import { readCooldowns } from "../cooldowns.ts";
import { goingOnFrom } from "../follow-up.ts";
import { planQueue, standingOf } from "./plan.ts";
import { readRuns, readUnsummarized } from "./read-runs.ts";
import { entriesOf, summaryOf } from "./view.ts";

const ACTIVE_STATES = ["ready", "progress", "done"];
/** These can free a place although their run is at work afterwards. */
const RESUMING_EVENTS = ["host.adopted", "intervene.resume", "intervene.retry", "intervene.reassign"];

/** Gives the next runs their turn, in the very transaction that ends or stops the one before. So no crash falls between. */
export const advanceQueues: Reaction = (tx, entry, actor) =>
  actor && mayMoveQueue(entry, actor) ? advance(tx, actor.snapshot as RunSnapshot, entry) : undefined;

function mayMoveQueue({ type, kind }: Entry, { machine, snapshot }: Actor): boolean {
  if (machine !== "run" || kind === "note" || type === "queue.summarized") return false;
  if (!ACTIVE_STATES.includes(topState(snapshot.value)) || RESUMING_EVENTS.includes(type)) return true;
  // A provider may be serving again.
  return type === "worker.changed" && (snapshot.context as Run).queue !== undefined;
}

async function advance(tx: Transaction, { context: cause }: RunSnapshot, entry: Entry): Promise<void> {
  if (!cause.queue && (await countActors(tx, { machine: "run", open: true, state: "queued" })) === 0) return;
  const open = await readRuns(tx, { open: true });
  // Each event that this sends runs this reaction again.
  if (await tellOfEndedParents(tx, open)) return;
  const places = planQueue(open, cause.project);
  // A run that edits files directly also holds the queues of its repository's other folders.
  const beside = open.filter(
    ({ context: run }) => isQueued(run) && (run.project === cause.project || run.root === cause.root),
  );
  const due =
    [...new Set(beside.map(({ context }) => context.project))]
      .map((project) => (project === cause.project ? places : planQueue(open, project)))
      .map((plan) => plan.flatMap(({ run, wait }) => (wait ? [] : run)))
      .find((runs) => runs.length > 0) ?? [];
  const awayMs = entry.type === "host.adopted" ? Number(entry.data.awayMs) : 0;
  for (const { id, settings, follows } of due) {
    const pause = awayMs > settings.resumeWithin ? describeAbsence(awayMs) : undefined;
    const parent = follows && (await readParent(tx, follows.id));
    const predecessor = parent && (await goingOnFrom(tx, parent).catch(unlessLost));
    await tx.send<"run">(id, { type: "queue.turn", cooldowns: await readCooldowns(tx), predecessor, pause });
    // A paused run holds the queue, so that one `resume` is enough for all of it.
    if (pause) return;
  }

  const own = open.filter(({ context }) => context.project === cause.project && context.queue);
  const isAtRest =
    own.every((each) => isQueued(each.context) || standingOf(each) === "needs_user") &&
    places.every(({ wait }) => wait?.behind === "needs_user");
  if (isAtRest) await summarize(tx, [cause, ...own.map(({ context }) => context)], open);
}

/** Tells each waiting follow-up that its parent has ended. False if there is none. */
async function tellOfEndedParents(tx: Transaction, open: RunSnapshot[]): Promise<boolean> {
  const runs = open.map(({ context }) => context);
  const released = runs.filter(
    (run) => isQueued(run) && run.queue?.awaitsParent && !runs.some(({ id }) => id === run.follows?.id),
  );
  for (const { id, follows } of released) {
    const outcome = (await readParent(tx, follows?.id ?? ""))?.end?.outcome;
    // Going on by itself, it would land the very work that somebody has stopped.
    const isDoubtful = outcome === undefined || outcome === "canceled";
    const pause = `It follows up ${follows?.id}, which ${outcome ? "was canceled" : "cannot be read"}. Resume it to go on from whatever work that has left, or cancel it too.`;
    await tx.send<"run">(id, { type: "queue.parent_ended", pause: isDoubtful ? pause : undefined });
  }
  return released.length > 0;
}

/** A parent that is lost must not undo the event that moved the queue. */
async function readParent(tx: Transaction, id: string): Promise<Run | undefined> {
  return (await readRun(tx, id).catch(unlessLost))?.context;
}

/** Says once what became of the runs that have had their turn since the last summary. */
async function summarize(tx: Transaction, known: Run[], open: RunSnapshot[]): Promise<void> {
  const fresh = await readUnsummarized(tx, known);
  if (fresh.length === 0) return;

  const ended = fresh.filter(({ context }) => context.end);
  const entries = entriesOf(open, ended, (known[0] as Run).project);
  // Whoever only followed a run up has not asked for a queue, and has the report.
  const text = entries.length === 1 && fresh[0]?.context.follows ? undefined : summaryOf(entries);
  const runs = fresh.map(({ context }) => context);
  // The command line makes a session for each run, and nobody reads them all.
  const typed = runs.filter(({ origin }) => isFromChat(origin));
  const speakers = new Map(
    (typed.length > 0 ? typed : runs.slice(-1)).map((run) => [run.managerSessionID, run]),
  );
  for (const run of runs) {
    const speaks = speakers.get(run.managerSessionID) === run;
    await tx.send<"run">(run.id, { type: "queue.summarized", text: speaks ? text : undefined });
  }
}
