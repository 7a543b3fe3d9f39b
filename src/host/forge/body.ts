import { defuse } from "../../contract/defuse.ts";
import { inert } from "../../contract/inert.ts";
import type { Proposal } from "../../contract/pull-requests.ts";
import { clip, listed, oneLine, plural } from "../../contract/text.ts";
import { withoutIssueWarning } from "./issue.ts";

/** GitHub takes 65,536 characters, and Gitea a title of 255 bytes. */
const LONGEST_SECTION = 15_000;
const LONGEST_TITLE = 200;
const SHOWN_TESTS = 30;

/** Untrusted text goes into code blocks, and is defused too, since a squash merge makes the body a commit message. */
export function describeProposal(subject: string, proposal: Proposal): { title: string; body: string } {
  const shown = (text: string): string => defuse(inert(text));
  const { task, plan } = proposal;
  const sections = {
    Task: withoutIssueWarning(task),
    Plan:
      plan && [plan.note, ...plan.steps.map((title, index) => `${index + 1}. ${title}`)].join("\n").trim(),
    Tests: describeTests(proposal),
  };
  const parts = Object.entries(sections).flatMap(([heading, text]) =>
    text ? `## ${heading}\n\n${codeBlock(clip(shown(text), LONGEST_SECTION))}` : [],
  );
  return {
    title: oneLine(shown(subject), LONGEST_TITLE),
    body: [...parts, "Made by a team of models, with Team Relay."].join("\n\n"),
  };
}

function describeTests({ checks, waived, evidence }: Proposal): string {
  const { shown = [], eitherWay = [], changesCode, unknown } = evidence ?? {};
  const named = (weak: boolean): string[] =>
    shown.flatMap((test) => (Boolean(test.weak) === weak ? test.name : []));
  const lists = {
    "Failed before, and pass now": named(false),
    "Only failed to load or compile before": named(true),
    "Pass with or without the change": eitherWay,
    "Waived by the user": waived,
  };
  return [
    ...checks.map(({ command, status, tests }) => {
      const counts = tests && ` (${plural(tests.passed, "test")} passed, ${tests.failed} failed)`;
      return `${command}: ${status.replace("_", " ")}${counts ?? ""}`;
    }),
    checks.length === 0 && "Nothing was checked.",
    ...Object.entries(lists).map(
      ([label, names]) => names.length > 0 && `${label}: ${listed(names, SHOWN_TESTS)}`,
    ),
    unknown ?? (changesCode && shown.length === 0 && "No test shows that the change works."),
  ]
    .filter(Boolean)
    .join("\n");
}

/** Runs of backticks are broken up, so that no line of the text can end the block. */
function codeBlock(text: string): string {
  return `\`\`\`\`text\n${text.replace(/```(?=`)/g, "``` ")}\n\`\`\`\``;
}
