import { dirname, join } from "node:path";
import type { CheckResult } from "../../../contract/checks.ts";
import { nounFor } from "../../../contract/interventions.ts";
import type { ReportParts } from "../../../contract/report.ts";
import { reportText } from "../../../contract/report.ts";
import {
  clip,
  duration,
  joinLines,
  listed,
  listedCommands,
  oneLine,
  plural,
  quote,
} from "../../../contract/text.ts";
import { usageFigures } from "../../../contract/usage-figures.ts";
import type { ChangedFile } from "../../../contract/workspace.ts";
import { checkCommandsOf } from "../../../machines/run/baseline.ts";
import { isWaived, reasonForRemoving } from "../../../machines/run/failures.ts";
import { checksOnChange, verdictsOnChange } from "../../../machines/run/judgements.ts";
import type { Run } from "../../../machines/run/run.ts";
import { usageOf } from "../../../machines/run/spending.ts";
import { countedSteps } from "../../../machines/run/steps.ts";
import { confirmationPlan } from "../../../machines/stages/confirm.ts";
import { describeFailedCheck, hasWaiver, listedTests } from "./checks.ts";
import { describeLocation, describeSequel, headlineOf, inPlaceNotes, installFirst } from "./outcome.ts";
import { describeCandidates, describeEscalations, describeEvidence, describeReproduction } from "./proof.ts";
import { describeCheckoutChanges } from "./worker-conditions.ts";

const SHOWN_FILES = 30;

/** The final report: outcome, answer, files changed, checks, verdicts, rounds and cost. */
export function reportOf(run: Run): string {
  if (run.end?.report !== undefined)
    return [describeSequel(run), run.end.report].filter(Boolean).join("\n\n");
  return reportText(reportPartsOf(run));
}

export function reportPartsOf(run: Run): ReportParts {
  return {
    todo: installFirst(run),
    headline: headlineOf(run),
    cause: run.undoes
      ? (run.end?.reason ?? "")
      : joinLines([
          run.end?.reason,
          run.imports && `This run took over the accepted change of the remote ${run.imports.runId}.`,
          run.parent && `This run took over the accepted change of ${run.parent.id}.`,
          followedRun(run),
          ...whyFailed(run),
        ]),
    location: joinLines([...describeLocation(run), ...(run.undoes ? [] : inPlaceNotes(run))]),
    body: run.undoes ? "" : bodyOf(run),
  };
}

function bodyOf(run: Run): string {
  const sections = [
    amendments(run),
    [answerOf(run), unbuiltPlan(run)],
    run.members.map(
      ({ alias, checkoutChanges }) => checkoutChanges && describeCheckoutChanges(alias, checkoutChanges),
    ),
    files(run),
    describeReproduction(run),
    [...checks(run), confirmation(run), overwritten(run), ...notChecked(run)],
    describeEvidence(run),
    describeCandidates(run),
    verdicts(run),
    [...describeEscalations(run), totals(run)],
  ];
  return sections.map(joinLines).filter(Boolean).join("\n\n");
}

function followedRun({ follows, earlier }: Run): string {
  if (!follows) return "";
  return `It follows up ${follows.id}${earlier?.carried ? ", and began with the work of that run" : ""}.`;
}

function amendments({ amendments = [] }: Run): string[] {
  return amendments.map(
    ({ from, text }) => `The ${nounFor(from)} amended the task:\n${quote(clip(text, 1500))}`,
  );
}

/** Beside a change, an answer with no heading would read as an account of that change. */
function answerOf({ answer, edited, workflow, results }: Run): string {
  if (!answer) return "";
  const stage = workflow.stages.findLast(({ name }) => results[name]?.text === answer);
  return `${edited && stage ? `The answer of the stage ${stage.name}:\n` : ""}${quote(answer)}`;
}

/** In a workflow that plans and builds nothing, the plan is the result. */
function unbuiltPlan({ end, plan, workflow, results }: Run): string {
  if (end?.outcome !== "accepted" || !plan || plan.adopted) return "";
  const texts = workflow.stages.flatMap(({ name, kind }) => (kind === "plan" && results[name]?.text) || []);
  return `The plan:\n${quote(texts.at(-1) ?? plan.note)}`;
}

function totals(run: Run): string {
  const took = duration(
    (run.pause?.since ?? run.end?.at ?? run.startedAt) - run.startedAt - (run.pausedMs ?? 0),
  );
  const rounds =
    run.edited || run.answer === null ? `Rounds of rework: ${run.round} of ${run.maxRounds}. ` : "";
  return `${rounds}Cost: ${usageFigures(usageOf(run)).join(", ")}, ${took}.`;
}

function whyFailed({ end, feedback }: Run): string[] {
  if (end?.outcome !== "failed" || !feedback) return [];
  const { failedChecks, conflict, userNote } = feedback;
  return [
    ...failedChecks.map(describeFailedCheck),
    conflict ? `It conflicts with what has changed in ${listed(conflict.files)}.` : "",
    userNote ? quote(userNote) : "",
  ];
}

function files(run: Run): string[] {
  const { change, edited } = run;
  if (!change || !edited) return [];
  const { files: changed, fileCount, affectChecks, leftOut, patchFile } = change.changes;
  const empty = countedSteps(run)
    .filter(({ unchanged }) => unchanged)
    .map(({ title }) => `"${oneLine(title, 60)}"`);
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
      ? `The team also edited these ignored or local files, which do not land: ${listed(leftOut, SHOWN_FILES)}. When the worktrees are removed, copies go to ${join(dirname(patchFile), "left-out")}`
      : "",
  ];
}

function describeFile({ path, change, from, added, removed }: ChangedFile): string {
  const lines = added + removed > 0 ? ` (+${added} -${removed})` : "";
  return `  ${change} ${oneLine(from ? `${from} -> ${path}` : path, 300)}${lines}`;
}

function checks(run: Run): string[] {
  const lines = [
    ...checksOnChange(run).flatMap((check) => describeCheck(run, check)),
    ...run.skipped.map((command) => `${listedCommands([command])} not run, waived by the user`),
  ];
  if (lines.length > 0) return ["Checks:", ...lines.map((line) => `  ${line}`)];
  if (!run.change || !run.edited) return [];
  return checkCommandsOf(run).length > 0
    ? [`Checks: none ran in the worktree, as the workflow ${run.workflow.name} has no check stage.`]
    : [
        "Checks: nothing was checked, as none was set or detected. Set `checks` in .opencode/team-relay.json.",
      ];
}

/** What was run, and what has changed against the baseline. */
function describeCheck(run: Run, check: CheckResult): string[] {
  const { command, status, tests, comparison, rewrote = [] } = check;
  const {
    newFailures = [],
    oldFailures = [],
    fixed = [],
    missing = [],
    loosened = [],
    flaky = [],
    unproven = [],
  } = comparison ?? {};
  const excuse = status !== "passed" && hasWaiver(run, check) ? ", waived by the user" : "";
  const asBefore =
    status !== "passed" && comparison && newFailures.length === 0 ? " as before the change" : "";
  const alike = check.failsAlike ? " as it does without the change" : "";
  const counts = tests
    ? `: ${plural(tests.passed, "test")} passed${tests.failed ? `, ${tests.failed} failed` : ""}${tests.skipped ? `, ${tests.skipped} skipped` : ""}`
    : ", judged as a whole";
  const withReason = (test: string): string => {
    const reason = reasonForRemoving(run, test);
    const allowed = isWaived(run, command, test) ? ", allowed by the user" : "";
    return `${listedTests([test])}${reason ? ` (${oneLine(reason, 160)})` : ""}${allowed}`;
  };
  const details: [string, string][] = [
    ["Now passing", tests ? listedTests(fixed) : ""],
    ["New failures", listedTests(newFailures)],
    ["Failing before the change too", listedTests(oldFailures)],
    ["Flaky", listedTests(flaky)],
    ["No longer run", listed(missing.filter((test) => !loosened.includes(test)).map(withReason), 30)],
    ["Loosened, and failing as they were", listed(loosened.map(withReason), 30)],
    ["Passing only as they were changed", listedTests(unproven)],
    ["It rewrote", listed(rewrote)],
  ];
  return [
    `${listedCommands([command])} ${status.replace("_", " ")}${excuse || asBefore || alike}${counts}`,
    ...details.flatMap(([label, names]) => (names ? `  ${label}: ${names}` : [])),
  ];
}

function confirmation({ confirmation, landing }: Run): string {
  if (!confirmation?.checks.length || landing?.status !== "applied") return "";
  const commands = listedCommands(confirmation.checks.map(({ command }) => command));
  const failing = confirmation.checks.filter(({ status }) => status !== "passed");
  const flaky = listedTests(confirmation.checks.flatMap(({ comparison }) => comparison?.flaky ?? []));
  if (confirmation.status === "passed")
    return `Confirmed in your directory: ${commands} ${failing.length > 0 ? "had no new failure" : "passed"}.${flaky && ` Flaky there: ${flaky}`}`;
  const tests = listedTests(failing.flatMap(({ comparison }) => comparison?.oldFailures ?? []));
  return `Failing in your directory, also without the change: ${listedCommands(failing.map(({ command }) => command))}${tests ? ` (${tests})` : ""}. So the change stays in your files.`;
}

function overwritten({ confirmation }: Run): string {
  if (!confirmation?.overwritten) return "";
  const { files, savedIn } = confirmation.overwritten;
  return `You or a check changed ${listed(files)} during the confirmation. The earlier versions are in ${savedIn}`;
}

function notChecked(run: Run): string[] {
  const { landing, settings, change, workspace } = run;
  if (landing?.status !== "applied" || !change?.changes.fileCount || workspace?.mode !== "worktree")
    return [];
  const { checks, leftOut } = confirmationPlan(run);
  const whyNot = [
    settings.confirm === false && "`confirm` is off",
    settings.confirm && change.changes.install?.length && "the new dependencies are not installed there",
    checks.length > 0 && !run.confirmation && "it was stopped",
  ].find(Boolean);
  const unchecked = landing.unchecked ?? [];
  return [
    whyNot && checkCommandsOf(run).length > 0
      ? `The confirmation in your directory was left out: ${whyNot}.`
      : "",
    leftOut.length > 0
      ? `Not run in your directory, since it rewrites tracked files: ${listedCommands(leftOut.map(({ command }) => command))}`
      : "",
    unchecked.length > 0 && !run.confirmation
      ? `Your tree kept moving, so the change was not checked with your latest edits to ${listed(unchecked)}.`
      : "",
  ];
}

function verdicts(run: Run): string[] {
  const all = verdictsOnChange(run);
  return all.flatMap(({ role, verdict, note, findings }) => {
    const said = [...new Set([note, ...findings])].filter(Boolean).join("\n");
    return [`Verdict${all.length > 1 ? ` of ${role}` : ""}: ${verdict}`, said && quote(clip(said, 1500))];
  });
}
