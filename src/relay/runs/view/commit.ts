import { listed, oneLine, plural } from "../../../contract/text.ts";
import type { Run } from "../../../machines/run/run.ts";
import { wantsCommit } from "../../../machines/stages/commit.ts";

// What became of an applied change: its commit, or its undoing.

export function describeCommit(run: Run): string {
  const { id, committing } = run;
  if (!wantsCommit(run)) return "The change is in your working tree, uncommitted.";
  if (committing?.status !== "committed") {
    const reason = committing?.reason ?? "The confirmation was stopped.";
    return `The change is in your working tree, but was not committed. ${reason}\n\`team-relay land ${id} --as commit\` tries again.`;
  }
  const { commit, branch, message } = committing;
  if (!commit)
    return "The change is in your working tree. Your last commit has it already, so none was made.";
  const place = branch
    ? `on the branch ${oneLine(branch, 200)}`
    : "on your detached HEAD, which no branch holds";
  return `The change is committed as ${commit.slice(0, 7)} ${place}: ${oneLine(message.split("\n", 1)[0] ?? "", 200)}`;
}

/** For the run whose change is undone. */
export function describeUndo({ id }: Run, undo: NonNullable<Run["undo"]>): string {
  return undo.status === "going"
    ? `${undo.id} is taking its change out of your files.`
    : `${undo.id} has since taken its change out of your files. \`team-relay land ${id}\` puts it back.`;
}

/** For the run that undoes. */
export function describeUndoing({ undoing, undoes }: Run): string[] {
  if (undoing?.status !== "undone") return [];
  const { files, fileCount } = undoing;
  const names = listed(
    files.map((file) => oneLine(file, 200)),
    30,
  );
  return [
    `The change of ${undoes} is out of your files (${plural(fileCount, "file")}): ${names}`,
    "Your later edits, your index and your commits are as they were. If the change was staged or committed, git now shows its removal as an edit.",
    `\`team-relay land ${undoes}\` puts it back.`,
  ];
}
