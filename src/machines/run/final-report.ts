import {
  clip,
  dollars,
  duration,
  listed,
  listedCommands,
  oneLine,
  plural,
  quote,
} from "../../contract/text.ts";
import type { ChangedFile } from "../../contract/workspace.ts";
import { describeCheckoutChanges } from "./checkout-changes.ts";
import type { Run } from "./run.ts";
import { usageOf } from "./spending.ts";

const SHOWN_FILES = 30;

/** Continues the sentence "The run …". */
export function howItEnded({ end }: Pick<Run, "end">): string {
  return end?.outcome === "failed" ? "failed" : `was ${end?.outcome}`;
}

export function headlineOf(run: Run): string {
  return `Team run ${run.id} ${howItEnded(run)}: ${oneLine(run.task, 100)}`;
}

/** The final report: outcome, files changed, checks, verdict, rounds and cost. */
export function reportOf(run: Run): string {
  const { cost, tokens } = usageOf(run);
  const took = duration((run.end?.at ?? run.startedAt) - run.startedAt);
  const totals = `Rounds of rework: ${run.round} of ${run.maxRounds}. Cost: ${dollars(cost)}, ${tokens} tokens, ${took}.`;
  const sections = [
    [headlineOf(run), run.end?.reason, whereabouts(run), ...inPlace(run)],
    run.members.map(({ alias, checkoutChanges }) =>
      checkoutChanges ? describeCheckoutChanges(alias, checkoutChanges) : "",
    ),
    files(run),
    checks(run),
    verdict(run),
    [totals],
  ];
  return sections
    .map((lines) => lines.filter(Boolean).join("\n"))
    .filter(Boolean)
    .join("\n\n");
}

function whereabouts({ id, workspace, landing, inspection, steps, removal }: Run): string {
  if (workspace?.takeCommand && landing?.status !== "applied" && removal?.force)
    return "Its change was not applied, and a cleanup with force has dropped it.";
  if (landing?.status === "on_branch")
    return `The change is on the branch ${landing.branch}. To take it: ${landing.command}`;
  if (landing?.status === "collided") {
    const branch = landing.branch ? ` The change is on the branch ${landing.branch}.` : "";
    return `It collides with your own edits to ${listed(landing.files)}, so your tree was left untouched.${branch} To merge it by hand: ${landing.command}`;
  }
  if (landing?.status === "withheld") {
    return `No branch was made: the change to ${listed(landing.files)} builds on files that are uncommitted or in a submodule, and a branch must hold only the team's work. Your tree is untouched. To put the change in it: ${landing.command}`;
  }
  if (landing?.status === "applied" && landing.deleted) {
    const { files, savedIn } = landing.deleted;
    return `The change is in your working tree, uncommitted. It deleted ${listed(files)}, which you had not committed. Copies are in ${savedIn}`;
  }
  if (landing)
    return inspection?.changes.fileCount === 0 ? "" : "The change is in your working tree, uncommitted.";
  if (!workspace) return "Nothing was changed.";
  if (workspace.takeCommand) {
    const hasMerged = steps.some(({ state, unchanged }) => state === "merged" && !unchanged);
    const cleanup = `\`team-relay cleanup ${id}\` removes the worktrees, and says how to take any work that is in them.`;
    return `Your tree is untouched. ${cleanup}${hasMerged ? `\nTo take what was merged so far: ${workspace.takeCommand}` : ""}`;
  }
  if (workspace.branch) {
    return `Your tree is untouched. What was merged so far is on the branch ${workspace.branch}; \`team-relay cleanup ${id}\` removes the worktrees.`;
  }
  if (steps.length === 0) return "Nothing was changed.";
  return "Any edits made so far are in your working tree.";
}

function inPlace({ workspace, settings, steps }: Run): string[] {
  if (workspace?.mode !== "in-place") return [];
  return [
    workspace.whyInPlace ?? "",
    workspace.recoveryRef && steps.length > 0
      ? `The tree as it was before the run is saved as ${workspace.recoveryRef}.`
      : "",
    settings.land === "branch"
      ? 'A run that works in place has no branch, so "land": "branch" did not apply.'
      : "",
  ];
}

function files({ inspection, steps }: Run): string[] {
  if (!inspection) return [];
  const { files: changed, fileCount, affectChecks, leftOut } = inspection.changes;
  const empty = steps.filter(({ unchanged }) => unchanged).map(({ title }) => `"${oneLine(title, 60)}"`);
  return [
    fileCount === 0 ? "Files changed: none." : `Files changed (${fileCount}):`,
    ...changed.slice(0, SHOWN_FILES).map(describeFile),
    fileCount > SHOWN_FILES ? `  and ${plural(fileCount - SHOWN_FILES, "more file")}` : "",
    empty.length > 0
      ? `The implementer changed no file for ${listed(empty)}, and insisted that it was done.`
      : "",
    affectChecks.length > 0
      ? `Look twice at these, which decide what the checks do: ${listed(affectChecks)}`
      : "",
    leftOut
      ? `The team also edited these ignored or local files, which do not land: ${listed(leftOut, SHOWN_FILES)}`
      : "",
  ];
}

function describeFile({ path, change, from, added, removed }: ChangedFile): string {
  const lines = added + removed > 0 ? ` (+${added} -${removed})` : "";
  return `  ${change} ${oneLine(from ? `${from} -> ${path}` : path, 300)}${lines}`;
}

function checks({ inspection, settings, waived }: Run): string[] {
  const skipped = waived.filter((command) => !settings.checks.includes(command));
  const lines = [
    ...(inspection?.checks ?? []).map(({ command, status }) => {
      const excuse = status !== "passed" && waived.includes(command) ? ", waived by a person" : "";
      return `  ${listedCommands([command])} ${status.replace("_", " ")}${excuse}`;
    }),
    ...skipped.map((command) => `  ${listedCommands([command])} not run, waived by a person`),
  ];
  if (lines.length > 0) return ["Checks:", ...lines];
  return inspection
    ? ["Checks: nothing was checked, as none was set or detected. Set `checks` in .opencode/team-relay.json."]
    : [];
}

function verdict({ review }: Run): string[] {
  if (!review) return [];
  const said = [...new Set([review.note, ...review.findings])].filter(Boolean).join("\n");
  return [`Verdict: ${review.verdict}`, said && quote(clip(said, 1500))];
}
