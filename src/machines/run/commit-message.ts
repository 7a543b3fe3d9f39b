import type { CommitPrompt } from "../../contract/briefs.ts";
import { defuse } from "../../contract/defuse.ts";
import { oneLine } from "../../contract/text.ts";
import type { Run } from "./run.ts";

// The message for a commit of the run's whole change.

const LONGEST_SUBJECT = 72;
const LONGEST_AMENDMENT = 500;
const conventional = /^[a-z]+(\([^)]*\))?!?: /;

/**
 * What a worker gave last. Without that, the subject is the first sentence of the task that began the change, in the
 * repository's style, and the body has the run's amendments.
 */
export function commitMessageOf(run: Run): string {
  const { commitMessage, carriedTasks, task, amendments = [], workspace, proposes } = run;
  const subject = subjectFrom(carriedTasks?.[0] ?? task, workspace?.recentSubjects ?? []);
  const message =
    commitMessage ?? [subject, ...amendments.map(({ text }) => amendmentFrom(text))].join("\n\n");
  return proposes ? defuse(message) : message;
}

/** Undefined outside git. Once a hook has refused, the message is left to the implementer, who has seen why. */
export function commitPromptFor(run: Run, handIn: "work" | "verdict"): CommitPrompt | undefined {
  const subjects = run.workspace?.recentSubjects;
  if (!subjects || (handIn === "verdict" && run.hookRefusal)) return undefined;
  return { subjects, message: run.hookRefusal ? commitMessageOf(run) : run.commitMessage };
}

export function takeCommitMessage(run: Run, { kind, commit }: { kind: string; commit?: string }): void {
  if (commit && !(kind === "verdict" && run.hookRefusal)) run.commitMessage = commit;
}

function subjectFrom(task: string, subjects: readonly string[]): string {
  const isUsual = (style: RegExp): boolean =>
    subjects.filter((subject) => style.test(subject)).length > subjects.length / 2;
  const line = task.split("\n").find((each) => /[\p{L}\p{N}]/u.test(each)) ?? "Apply the team's change";
  const plain = line.replace(/[\p{Cc}\s]+/gu, " ").replace(/^ ?(?:[#>*-]+ )*(?:please,? )?/i, "");
  const [sentence = plain] = plain
    .trim()
    .split(/(?<!\b(?:e\.g|i\.e|vs|etc))[.!?:]$|(?<!\b(?:e\.g|i\.e|vs|etc))[.!?] /);
  if (conventional.test(sentence)) return shortened(sentence);
  // Only a plain word changes its case, and never a name such as `getUser` or `sum.js`.
  const lower = sentence.replace(/^\p{Lu}\p{Ll}*(?= |$)/u, (word) => word.toLowerCase());
  if (isUsual(conventional)) return shortened(typed(lower));
  if (isUsual(/^\p{Ll}/u)) return shortened(lower);
  return shortened(sentence.replace(/^\p{Ll}(?=\p{Ll}*( |$))/u, (letter) => letter.toUpperCase()));
}

/** Wrapped at 72 characters, since commit hooks often limit the length of a line. */
function amendmentFrom(text: string): string {
  const line = `Amended: ${oneLine(text.replace(/\p{Cc}/gu, " "), LONGEST_AMENDMENT)}`;
  return line.replace(/(.{1,72})(?: |$)/gu, "$1\n").trimEnd();
}

function typed(words: string): string {
  if (/^fix /.test(words)) return words.replace(" ", ": ");
  return `${/^(add|implement|support|allow)\b/.test(words) ? "feat" : "chore"}: ${words}`;
}

function shortened(subject: string): string {
  const letters = [...subject];
  if (letters.length <= LONGEST_SUBJECT) return subject;
  const cut = letters.slice(0, LONGEST_SUBJECT + 1).join("");
  return cut.includes(" ") ? cut.replace(/[\s,;:]+\S*$/, "") : letters.slice(0, LONGEST_SUBJECT).join("");
}
