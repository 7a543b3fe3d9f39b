import type { EarlierRun } from "../../contract/briefs.ts";
import { RelayError } from "../../contract/errors.ts";
import type { Output } from "../../contract/operations/index.ts";
import type { Caller } from "../../contract/operations/operation.ts";
import type { RunRequest } from "../../contract/runs.ts";
import { isInFiles } from "../../contract/status.ts";
import { clip } from "../../contract/text.ts";
import { amendedTask } from "../../machines/run/amended-task.ts";
import type { Follows, RunInput } from "../../machines/run/input.ts";
import { latestFindings } from "../../machines/run/judgements.ts";
import { earlierHolderOf } from "../../machines/run/later-landing.ts";
import { continuedBranch, pushedBy } from "../../machines/run/pull-request.ts";
import type { Run } from "../../machines/run/run.ts";
import { ownStepsOf } from "../../machines/run/steps.ts";
import type { Engine } from "../engine/engine.ts";
import { listActors } from "../engine/listing.ts";
import { type Reader, unlessDamaged, unlessLost } from "../engine/snapshots.ts";
import type { Transaction } from "../engine/transaction.ts";
import { readRun } from "./actors.ts";
import { findRun } from "./find-run.ts";
import { holderOf } from "./later-landing.ts";
import { outcomeOf } from "./view/outcome.ts";

// A follow-up is a new run that knows what an earlier one did, and begins with that one's work.

const TASKS_TOLD = 5;
const LONGEST_TEXT = 6000;

/** The run that is named, or else the latest that the caller's session started, or else the nearest, and how it is delivered. */
export async function findFollowed(
  engine: Engine,
  runId: string | undefined,
  caller: Caller,
): Promise<Output<"run_find_followed">> {
  const latest = runId ?? (caller.sessionID && (await latestOfSession(engine, caller.sessionID)));
  const { context: run } = await readRun(
    engine,
    await findRun(engine, { runId: latest || undefined }, caller),
  );
  const author = await authorOf(engine, run);
  const { land, patchOnly } = (run.parent && !run.end ? run : await holderOf(engine, author)).settings;
  // An undo or a landing that is under way is still to be waited for.
  return { runId: (run.end ? author : run).id, project: run.project, land, patchOnly };
}

/** An undo or a later landing has no task of its own, and stands for the run that made the change. */
async function authorOf(reader: Reader, run: Run): Promise<Run> {
  const id = run.undoes ?? run.parent?.id;
  const earlier = id && (await readRun(reader, id).catch(unlessLost))?.context;
  return earlier ? authorOf(reader, earlier) : run;
}

/** What a new run takes from the one that it follows up. Any other run of a chat is only told of the last one there. */
export async function predecessorOf(
  tx: Transaction,
  { follows, managerSessionID, project, landing }: RunRequest,
): Promise<Pick<RunInput, "follows" | "earlier">> {
  if (landing) return {};
  if (follows) {
    const { context: parent } = await readRun(tx, follows);
    requireFollowable(parent, project);
    // The follow-up of an open run waits in the queue, and takes the work over when its turn comes.
    return parent.end ? goingOnFrom(tx, parent) : { follows: { id: parent.id } };
  }
  const latest = await latestOfSession(tx, managerSessionID);
  const last = latest ? (await readRun(tx, latest).catch(unlessDamaged))?.context : undefined;
  return last?.end ? { earlier: describeEarlier(await authorOf(tx, last)) } : {};
}

/** For a parent that is over. */
export async function goingOnFrom(
  tx: Transaction,
  followed: Run,
): Promise<{ follows: Follows; earlier: EarlierRun }> {
  const parent = await authorOf(tx, followed);
  const holder = await holderOf(tx, parent);
  const follows = {
    id: parent.id,
    work: unlandedWorkOf(holder),
    ...(await lastPushedWork(tx, holder, parent)),
  };
  return { follows, earlier: describeEarlier(parent) };
}

type PushedWork = Pick<Follows, "pushed" | "isAllPushed">;

/** Looks from the run that holds the change back to its author, since a pull request stays open when its change is applied too. */
async function lastPushedWork(reader: Reader, holder: Run, author: Run): Promise<PushedWork> {
  const own = pushedWorkOf(holder);
  const id = !own.pushed && holder.id !== author.id && earlierHolderOf(holder);
  const earlier = id && (await readRun(reader, id).catch(unlessLost))?.context;
  return earlier ? lastPushedWork(reader, earlier, author) : own;
}

function pushedWorkOf(run: Run): PushedWork {
  const pushed = pushedBy(run);
  if (pushed) return { pushed, isAllPushed: true };
  return { pushed: continuedBranch(run), isAllPushed: !run.edited && run.follows?.isAllPushed };
}

function unlandedWorkOf(run: Run): Follows["work"] {
  const { id, workspace, edited, follows, removal, fixes, waivers, removedTests } = run;
  // It never got as far as taking its parent's work over.
  if (!workspace) return follows?.work;
  const outcome = outcomeOf(run);
  const hasLanded =
    workspace.mode === "in-place" || (edited && (isInFiles(outcome) || outcome === "unchanged"));
  const isDropped = removal?.force === true || outcome === "undone";
  const hasCollided = run.landing ? run.landing.status === "collided" : follows?.work?.hasCollided;
  const carriedTasks = [
    ...(run.carriedTasks ?? []),
    ...(edited ? [clip(amendedTask(run), LONGEST_TEXT)] : []),
  ];
  return (edited || follows?.work) && !hasLanded && !isDropped
    ? { runId: id, workspace, hasCollided, carriedTasks, fixes, waivers, removedTests }
    : undefined;
}

function requireFollowable({ id, project }: Run, wanted: string): void {
  if (project !== wanted)
    throw new RelayError(
      "CONFLICT",
      `${id} was made for ${project}. Run \`team-relay follow ${id} <task>\`.`,
    );
}

async function latestOfSession(source: Engine | Transaction, sessionID: string): Promise<string | undefined> {
  const db = "db" in source ? source.db : source.store.db;
  const parts = await db.participation.findMany({ where: { sessionID, alias: "manager" } });
  const filter = { machine: "run", ids: parts.map(({ runId }) => runId) };
  return parts.length > 0
    ? (await listActors(source, filter, { first: "newest", take: 1 }))[0]?.id
    : undefined;
}

function describeEarlier(run: Run): EarlierRun {
  const { id, earlier, follows, plan, answer, change, feedback } = run;
  const steps = ownStepsOf(plan);
  const failing = (feedback?.failedChecks ?? []).map(({ command }) => `The check ${command} failed.`);
  return {
    runId: id,
    tasks: [...((follows && earlier?.tasks) || []), clip(amendedTask(run), LONGEST_TEXT)].slice(-TASKS_TOLD),
    outcome: outcomeOf(run) ?? "open",
    plan: clip([plan?.note, ...steps.map(({ title }) => `- ${title}`)].join("\n").trim(), LONGEST_TEXT),
    answer: clip(answer ?? "", LONGEST_TEXT),
    findings: [...latestFindings(run), ...failing],
    changes: run.edited ? change?.changes : undefined,
  };
}
