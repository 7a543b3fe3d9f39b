import { needsUser } from "../../contract/dashboard.ts";
import type { RunSummary } from "../../contract/overview.ts";
import type { LandMode } from "../../contract/runs.ts";
import { inlineQuotes, oneLine, titleOf } from "../../contract/text.ts";
import type { Run } from "../../machines/run/run.ts";
import type { RunSnapshot } from "../runs/actors.ts";
import { viewOf } from "../runs/view/view.ts";

/** A search looks through this much of a task. */
const SEARCHED_CHARACTERS = 2000;

const landingNames: Record<LandMode, string> = {
  apply: "Land",
  branch: "Branch",
  commit: "Commit",
  pr: "Pull request",
};

/** `deliverer` is the run that landed its change, if that was another. */
export function summaryOf(snapshot: RunSnapshot, { landing }: Run = snapshot.context): RunSummary {
  const { id: runId, project, startedAt, end } = snapshot.context;
  const { status, state, outcome, usage, workflow, stages, attentionItems, waived } = viewOf(snapshot);
  const needs = attentionItems.filter(needsUser);
  // A question says more than that OpenCode has closed since. A queue says that once for all its runs.
  const item = needs.find(({ kind }) => kind !== "host_away") ?? (status === "queued" ? undefined : needs[0]);
  return {
    ...{ runId, task: labelOf(snapshot.context), project, workflow, startedAt, endedAt: end?.at },
    ...{ status, state, outcome, stages, usage },
    need: item && oneLine(inlineQuotes(item.reason), 300),
    waived: waived !== undefined,
    hasPullRequest: landing?.status === "on_branch" && landing.pushed?.pullRequest !== undefined,
  };
}

/** A later landing has its parent's task, and would pass for that run in a list. */
function labelOf({ task, parent, settings }: Run): string {
  return oneLine(`${parent ? `${landingNames[settings.land]}: ` : ""}${titleOf(task, 200)}`, 200);
}

/** The text in which a search finds a run. */
export function wordsOf({ id, task, workflow }: Run): string {
  return folded(`${id} ${workflow.name} ${oneLine(task, SEARCHED_CHARACTERS)}`);
}

/** A run is found if its words contain each of these. */
export function termsOf(search: string): string[] {
  return folded(search).split(/\s+/).filter(Boolean);
}

/** SQLite's LIKE folds only ASCII, and takes `%` and `_` for wildcards, so those become their wide forms. */
function folded(text: string): string {
  return text.normalize("NFKC").toLowerCase().replaceAll("%", "％").replaceAll("_", "＿");
}
