import {
  clip,
  dollars,
  duration,
  listed,
  listedCommands,
  oneLine,
  plural,
  quote,
} from "../../../contract/text.ts";
import type { Run } from "./format-1.ts";

const SHOWN_FILES = 30;

/** 0.1.0 stored no report, but made it from the context when asked. These are its words, which must never change. */
export function reportOfFormat1(run: Run): string {
  const { id, task, end, startedAt, members, round, maxRounds, review } = run;
  const cost = members.reduce((sum, { usage }) => sum + usage.cost, 0);
  const tokens = members.reduce((sum, { usage }) => sum + usage.tokens, 0);
  const took = duration((end?.at ?? startedAt) - startedAt);
  const ending = end?.outcome === "failed" ? "failed" : `was ${end?.outcome}`;
  const said = [...new Set([review?.note, ...(review?.findings ?? [])])].filter(Boolean).join("\n");
  const sections = [
    [`Team run ${id} ${ending}: ${oneLine(task, 100)}`, end?.reason, whereabouts(run), ...inPlace(run)],
    files(run),
    checks(run),
    [review && `Verdict: ${review.verdict}`, said && quote(clip(said, 1500))],
    [`Rounds of rework: ${round} of ${maxRounds}. Cost: ${dollars(cost)}, ${tokens} tokens, ${took}.`],
  ];
  return sections.flatMap((lines) => lines.filter(Boolean).join("\n") || []).join("\n\n");
}

function whereabouts({ id, workspace, landing, inspection, steps }: Run): string {
  if (landing?.status === "on_branch")
    return `The change is on the branch ${landing.branch}. To take it: ${landing.command}`;
  if (landing?.status === "collided")
    return `It collides with your own edits to ${listed(landing.files ?? [])}, so your tree was left untouched. The change is on the branch ${landing.branch}. To merge it by hand: ${landing.command}`;
  if (landing)
    return inspection?.changes.fileCount === 0 ? "" : "The change is in your working tree, uncommitted.";
  if (workspace?.branch)
    return `Your tree is untouched. What was merged so far is on the branch ${workspace.branch}; \`team-relay cleanup ${id}\` removes the worktrees.`;
  return workspace && steps.length > 0
    ? "Any edits made so far are in your working tree."
    : "Nothing was changed.";
}

function inPlace({ workspace, settings, steps }: Run): unknown[] {
  if (workspace?.mode !== "in-place") return [];
  const { whyInPlace, recoveryRef } = workspace;
  return [
    whyInPlace,
    recoveryRef && steps.length > 0 && `The tree as it was before the run is saved as ${recoveryRef}.`,
    settings.land === "branch" &&
      'A run that works in place has no branch, so "land": "branch" did not apply.',
  ];
}

function files({ inspection, steps }: Run): unknown[] {
  if (!inspection) return [];
  const { files: changed, fileCount, affectChecks } = inspection.changes;
  const empty = steps.flatMap(({ title, unchanged }) => (unchanged ? `"${oneLine(title, 60)}"` : []));
  const lines = changed.slice(0, SHOWN_FILES).map(({ path, change, from, added, removed }) => {
    const size = added + removed > 0 ? ` (+${added} -${removed})` : "";
    return `  ${change} ${oneLine(from ? `${from} -> ${path}` : path, 300)}${size}`;
  });
  return [
    fileCount === 0 ? "Files changed: none." : `Files changed (${fileCount}):`,
    ...lines,
    fileCount > SHOWN_FILES && `  and ${plural(fileCount - SHOWN_FILES, "more file")}`,
    empty.length > 0 &&
      `The implementer changed no file for ${listed(empty)}, and insisted that it was done.`,
    affectChecks.length > 0 &&
      `Look twice at these, which decide what the checks do: ${listed(affectChecks)}`,
  ];
}

function checks({ inspection, settings, waived }: Run): unknown[] {
  const ran = (inspection?.checks ?? []).map(({ command, status }) => {
    const excuse = status !== "passed" && waived.includes(command) ? ", waived by a person" : "";
    return `  ${listedCommands([command])} ${status.replace("_", " ")}${excuse}`;
  });
  const skipped = waived.flatMap((command) =>
    settings.checks.includes(command) ? [] : `  ${listedCommands([command])} not run, waived by a person`,
  );
  if (ran.length + skipped.length > 0) return ["Checks:", ...ran, ...skipped];
  return [
    inspection &&
      "Checks: nothing was checked, as none was set or detected. Set `checks` in .opencode/team-relay.json.",
  ];
}
