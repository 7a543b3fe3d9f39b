import type { Brief, EarlierRun, FollowUp, StepNote } from "../../contract/briefs.ts";
import { lossOf } from "../../contract/labels.ts";
import { clip, listed, listedCommands, oneLine, quote } from "../../contract/text.ts";
import type { Changes } from "../../contract/workspace.ts";
import { describeFailedChecks, describeFailures, describeResults } from "./checks.ts";
import { describeEvidence, describeOthersTests } from "./evidence.ts";
import { fill } from "./prompt.ts";
import { type RepeatFilter, repeatFilter } from "./repeats.ts";

// Fills the templates of this folder. Every word that a user, a model or a file wrote goes in quoted.

const LONGEST_NOTE = 3000;
const MOST_FILES = 100;

const testerWho = {
  wrote: "Tester",
  stood_by: "Tester, who stood by the tests",
  changed: "Tester, who changed the tests",
};

export function describeBrief(brief: Brief): string {
  const { task, amendments = [], passages = [], toFix = [], oldFailures = [], locked, commit } = brief;
  const once = repeatFilter();
  const own = fill(`brief-${brief.kind === "template" ? brief.template : brief.kind}`, {
    ...viewOf(brief, once),
    task: quote(task),
  });
  const common = fill("every-brief", {
    earlier: brief.earlier && describeEarlier(brief, brief.earlier),
    amendments: bullets(amendments.map(({ text }) => text)),
    // Whatever a passage inserts stands on lines of its own, so that all of it is quoted.
    passages: passages
      .map((each) => (each.quoted ? quote(each.text || "(nothing)") : each.text.trim()))
      .filter(Boolean)
      .join("\n"),
    toFix: bullets(toFix),
    oldFailures: bullets(oldFailures),
    commit: commit && { subjects: bullets(commit.subjects), message: quoted(commit.message ?? "") },
    locked: locked && {
      files: bullets(locked.files),
      failures: once(describeFailures(locked.failures)),
      mayDispute: brief.kind === "implement" || brief.kind === "rework",
    },
  });
  return `${own}\n\n${common}`.trim();
}

export function describeFollowUp(followUp: FollowUp): string {
  const view = {
    ...followUp,
    ...("lastNote" in followUp && { lastNote: quoted(followUp.lastNote) }),
    ...("note" in followUp && { note: quoted(followUp.note) }),
    ...("what" in followUp && { what: quoted(followUp.what) }),
    ...("files" in followUp && { files: bullets(followUp.files) }),
    ...("checks" in followUp && { checks: repeatFilter()(describeFailedChecks(followUp.checks)) }),
    ...("tests" in followUp && { tests: bullets(followUp.tests) }),
  };
  return fill("follow-up", { [followUp.kind]: view });
}

function viewOf(brief: Brief, once: RepeatFilter): object {
  switch (brief.kind) {
    case "plan":
      return {
        conversation: quoted(brief.conversation),
        checks: listedCommands(brief.checks),
        parallel: brief.parallel,
      };
    case "implement": {
      const { title = "", instructions = "", files = [] } = brief.step ?? {};
      const lines = [
        !instructions.startsWith(title.replace(/…$/, "")) && title,
        instructions,
        files.length > 0 && `Files: ${files.join(", ")}`,
      ];
      return {
        plan: quoted(brief.plan),
        step: quoted(lines.filter(Boolean).join("\n")),
        conversation: quoted(brief.conversation ?? ""),
        buildsOn: describeSteps(brief.buildsOn, false),
        otherSteps: bullets(brief.otherSteps),
        envFiles: bullets(brief.envFiles ?? []),
        checks: listedCommands(brief.checks),
      };
    }
    case "rework":
      return {
        ...brief,
        steps: describeSteps(brief.steps, false),
        failedChecks: once(describeFailedChecks(brief.failedChecks)),
        missing: bullets(
          brief.failedChecks.flatMap((check) =>
            (check.missing ?? []).map((test) => `${test}: ${lossOf(check, test)}`),
          ),
        ),
        unproven: once(describeFailures(brief.failedChecks.flatMap(({ unproven = [] }) => unproven))),
        leftOut: bullets(brief.leftOut ?? []),
        movedFiles: bullets(brief.movedFiles ?? []),
        conflict: brief.conflict && {
          files: bullets(brief.conflict.files),
          runs: listed(brief.conflict.runs),
        },
        userNote: quoted(brief.userNote ?? ""),
        findings: bullets(brief.findings),
        envFiles: bullets(brief.envFiles ?? []),
      };
    case "review": {
      const { diff, fileCount, patchFile, affectChecks, leftOut = [] } = brief.changes;
      return {
        plan: quoted(brief.plan),
        steps: describeSteps(brief.steps, true),
        unchanged: listed(
          brief.steps.filter(({ unchanged }) => unchanged).map(({ title }) => `"${oneLine(title, 80)}"`),
        ),
        earlierFindings: bullets(brief.earlierFindings),
        changedSinceLastReview: paths(brief.changedSinceLastReview),
        checks: once(describeResults(brief.checks, brief.waived)),
        evidence: describeEvidence(brief.evidence),
        unplannedFiles: paths(brief.unplannedFiles ?? []),
        removedTests: bullets((brief.removedTests ?? []).map(({ name, reason }) => `${name}: ${reason}`)),
        base: brief.base,
        affectChecks: paths(affectChecks),
        leftOut: paths(leftOut),
        diff: quoted(diff ?? ""),
        longDiff: diff === undefined && describeFiles(brief.changes),
        noDiff: fileCount === 0,
        patchFile,
      };
    }
    case "reproduce":
      return {
        conversation: quoted(brief.conversation),
        checks: listedCommands(brief.checks),
        passed: once(describeResults(brief.passed ?? [], [])),
        notTests: bullets(brief.notTests ?? []),
        dispute: quoted(brief.dispute ?? ""),
        envFiles: bullets(brief.envFiles ?? []),
      };
    case "select":
      return {
        candidates: brief.candidates.map(({ label, changes, checks, evidence, inOthersTests }) => ({
          label,
          checks: once(describeResults(checks, [])),
          evidence: describeEvidence(evidence),
          inOthersTests: describeOthersTests(inOthersTests),
          diff: quoted(changes.diff ?? ""),
          longDiff: changes.diff === undefined && describeFiles(changes),
          patchFile: changes.patchFile,
        })),
      };
    case "template":
      return Object.fromEntries(Object.entries(brief.texts).map(([name, text]) => [name, quoted(text)]));
  }
}

/** Whoever works out what to do gets all of it. The others get only what was asked, and only for a follow-up. */
function describeEarlier(brief: Brief, earlier: EarlierRun): object | undefined {
  const { isParent, carried, outcome, tasks, plan, answer, findings, changes } = earlier;
  const asked = {
    isParent,
    carried,
    isUndone: outcome === "undone",
    outcome: outcome.replace("_", " "),
    tasks: bullets(tasks),
  };
  const leads = "conversation" in brief ? brief.conversation !== undefined : brief.kind === "template";
  const found = { findings: bullets(findings) };
  if (!leads) return isParent ? { ...asked, ...(brief.kind === "review" && found) } : undefined;
  const change = changes && (changes.diff === undefined ? describeFiles(changes) : quoted(changes.diff));
  return { ...asked, ...found, plan: quoted(plan), answer: quoted(answer), change };
}

function describeFiles({ files, fileCount }: Changes): string {
  const lines = files
    .slice(0, MOST_FILES)
    .map(({ change, path, added, removed }) => `${change} ${path} (+${added} -${removed})`);
  return bullets(fileCount > lines.length ? [...lines, `and ${fileCount - lines.length} more`] : lines);
}

function describeSteps(steps: StepNote[], withInstructions: boolean): string {
  const described = steps.map(({ title, instructions, note, tester }) =>
    [
      withInstructions && instructions ? instructions : title,
      note && `${tester ? testerWho[tester] : "Implementer"}: ${clip(note, LONGEST_NOTE)}`,
    ]
      .filter(Boolean)
      .join("\n"),
  );
  return bullets(described);
}

function quoted(text: string): string {
  return text.trim() && quote(text.trimEnd());
}

function bullets(items: string[]): string {
  return quoted(items.map((item) => `- ${item}`).join("\n"));
}

function paths(files: string[]): string {
  return listed(
    files.map((file) => oneLine(file, 300)),
    30,
  );
}
