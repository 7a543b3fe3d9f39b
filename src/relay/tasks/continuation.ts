import { z } from "zod";
import type { CallerChoices } from "../../contract/caller-choices.ts";
import { RelayError } from "../../contract/errors.ts";
import { LaterAction } from "../../contract/interventions.ts";
import { isTerminal, type TaskPart, type TaskSkill } from "../../contract/tasks.ts";
import type { Launch, Task } from "../../machines/task/task.ts";
import type { Transaction } from "../engine/transaction.ts";
import { landableOf } from "../runs/later-landing.ts";
import { undoableOf } from "../runs/undoing.ts";
import { readTask } from "./actors.ts";
import { isNameOf } from "./destination.ts";

/** A context is searched this far back for a task that got as far as a run. */
const SEARCHED_TASKS = 20;

/** A data part with which a caller has an earlier task's change taken out, or delivered. */
const Order = z.object({ action: LaterAction });

/** What a new message says of the work that it starts. */
export interface Opening {
  caller: string;
  skill?: TaskSkill;
  contextId?: string;
  referenceTaskIds?: string[];
  project?: string;
  choices: CallerChoices;
  parts: TaskPart[];
}

export interface Continuation {
  skill: TaskSkill;
  contextId?: string;
  project?: string;
  /** For a team. */
  launch?: Launch;
}

/** A message goes on from the latest task that it refers to, or else from its context's. Only the caller's own count. */
export async function continuationOf(tx: Transaction, opening: Opening): Promise<Continuation> {
  const { caller, referenceTaskIds: ids = [], choices } = opening;
  const isReferred = ids.length > 0;
  const rows =
    isReferred || opening.contextId !== undefined
      ? await tx.db.task.findMany({
          where: isReferred ? { caller, id: { in: ids } } : { caller, contextId: opening.contextId },
          orderBy: { position: "desc" },
          take: SEARCHED_TASKS,
        })
      : [];
  const [latest] = rows;
  const skill = opening.skill ?? (latest?.runId ? "team" : "session");
  const contextId = opening.contextId ?? latest?.contextId;
  const project = opening.project ?? (isReferred ? latest?.project : undefined);
  if (skill === "session") return { skill, contextId, project };

  const order = opening.parts.map(({ data }) => Order.safeParse(data).data?.action).find(Boolean);
  for (const row of rows.filter(({ runId }) => runId !== null)) {
    const { context: parent } = await readTask(tx, row.id);
    const isOpen = !isTerminal(parent.status.state);
    if (!isOpen && parent.run === null) continue;
    // A caller that names the skill may have several teams at work in one context, and in several projects.
    const isApart = !isReferred && opening.skill !== undefined;
    if (isApart && ((isOpen && !choices.queue) || !isSameProject(opening.project, row.project))) break;
    if (isOpen && !(choices.queue && parent.run)) throw stillGoing(parent);
    const runId = parent.runId ?? "";
    const launch = order
      ? await laterLaunch(tx, runId, order, choices)
      : { ...inherited(parent), ...choices, follows: runId };
    return { skill, contextId, project: opening.project ?? row.project, launch };
  }
  if (order)
    throw new RelayError(
      "INVALID_INPUT",
      `Name the team's task to ${order}, by its contextId or in referenceTaskIds.`,
    );
  // A task that was rejected has no work to go on from, but a caller that wanted the project left alone still does.
  const land = latest && (await readTask(tx, latest.id)).context.launch?.land;
  const leavesAlone = opening.skill === undefined && (land === "patch" || land === "branch");
  return { skill, contextId, project, launch: { ...(leavesAlone && { land }), ...choices } };
}

async function laterLaunch(
  tx: Transaction,
  runId: string,
  order: z.infer<typeof LaterAction>,
  { land }: CallerChoices,
): Promise<Launch> {
  if (order === "undo") return { landing: { parentRunId: await undoableOf(tx, runId), undo: true } };
  if (land === "patch")
    throw new RelayError(
      "INVALID_INPUT",
      "The earlier task has the patch. To land it, name another `land`, or none.",
    );
  return { land, landing: { parentRunId: await landableOf(tx, runId, land), as: land } };
}

function inherited({ launch }: Task): CallerChoices {
  const { land, model, budget } = launch ?? {};
  return { land, model, budget };
}

function isSameProject(named: string | undefined, project: string): boolean {
  return named === undefined || isNameOf(project, named);
}

function stillGoing({ id }: Task): RelayError {
  return new RelayError(
    "CONFLICT",
    `The task ${id} is still going. To amend it, send this with its taskId. To follow it up, wait for its end, or set \`queue: true\` in the metadata.`,
  );
}
