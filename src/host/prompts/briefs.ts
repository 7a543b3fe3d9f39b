import type { Brief, FollowUp, StepNote } from "../../contract/briefs.ts";
import { clip, listed, listedCommands, oneLine, quote } from "../../contract/text.ts";
import type { CommandResult } from "../../contract/workspace.ts";
import { fill } from "./prompt.ts";

// Fills the templates of this folder. Every word that a user, a model or a file wrote goes in quoted.

const LONGEST_NOTE = 3000;

export function describeBrief(brief: Brief): string {
  return fill(`brief-${brief.kind}`, { ...viewOf(brief), task: quote(brief.task) });
}

export function describeFollowUp(followUp: FollowUp): string {
  const view = {
    ...followUp,
    ...("lastNote" in followUp && { lastNote: quoted(followUp.lastNote) }),
    ...("note" in followUp && { note: quoted(followUp.note) }),
    ...("files" in followUp && { files: bullets(followUp.files) }),
    ...("checks" in followUp && { checks: describeChecks(followUp.checks) }),
  };
  return fill("follow-up", { [followUp.kind]: view });
}

function viewOf(brief: Brief): object {
  switch (brief.kind) {
    case "plan":
      return {
        conversation: quoted(brief.conversation),
        checks: listedCommands(brief.checks),
        parallel: brief.parallel,
      };
    case "implement": {
      const { title, instructions, files } = brief.step;
      const lines = [
        !instructions.startsWith(title.replace(/…$/, "")) && title,
        instructions,
        files.length > 0 && `Files: ${files.join(", ")}`,
      ];
      return {
        plan: quoted(brief.plan),
        step: quote(lines.filter(Boolean).join("\n")),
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
        failedChecks: describeChecks(brief.failedChecks),
        findings: bullets(brief.findings),
        envFiles: bullets(brief.envFiles ?? []),
      };
    case "review": {
      const { diff, files, fileCount, patchFile, affectChecks, leftOut = [] } = brief.changes;
      return {
        plan: quoted(brief.plan),
        steps: describeSteps(brief.steps, true),
        unchanged: listed(
          brief.steps.filter(({ unchanged }) => unchanged).map(({ title }) => `"${oneLine(title, 80)}"`),
        ),
        earlierFindings: bullets(brief.earlierFindings),
        changedSinceLastReview: paths(brief.changedSinceLastReview),
        checks: describeChecks(brief.checks, brief.waived),
        affectChecks: paths(affectChecks),
        leftOut: paths(leftOut),
        diff: quoted(diff ?? ""),
        longDiff:
          diff === undefined && bullets(files.slice(0, 100).map(({ change, path }) => `${change} ${path}`)),
        noDiff: fileCount === 0,
        patchFile,
      };
    }
  }
}

function describeSteps(steps: StepNote[], withInstructions: boolean): string {
  const described = steps.map(({ title, instructions, note }) =>
    [
      withInstructions && instructions ? instructions : title,
      note && `Implementer: ${clip(note, LONGEST_NOTE)}`,
    ]
      .filter(Boolean)
      .join("\n"),
  );
  return bullets(described);
}

/** The output of a check that passed would only cost tokens. */
function describeChecks(checks: CommandResult[], waived: string[] = []): string {
  return checks
    .map(({ command, status, exitCode, output }) => {
      const name = listedCommands([command]);
      if (status === "passed") return `${name} passed.`;
      const ending = status === "timed_out" ? "timed out" : `failed with exit code ${exitCode}`;
      return `${name} ${ending}${waived.includes(command) ? ", and a user has waived it" : ""}:\n${quote(output.trim() || "(no output)")}`;
    })
    .join("\n");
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
