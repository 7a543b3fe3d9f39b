import { allInert, inert } from "../../contract/inert.ts";
import type { AttentionItem, RunStatus } from "../../contract/status.ts";
import type { Colors } from "../terminal/printer.ts";

/** The same model would only fail again. */
const failuresOfTheModel = ["provider_model_unavailable", "provider_output_limit"];

export function reportLines({ detail, nextStep, outcome }: RunStatus, colors: Colors): string[] {
  const [headline = "", ...rest] = inert(detail?.report ?? nextStep).split("\n");
  return [colors.bold(outcome === "not_applied" ? colors.yellow(headline) : headline), ...rest];
}

export function diffLines({ detail, remote }: RunStatus, colors: Colors): string[] {
  const { diff, patchFile, fileCount = 0 } = detail?.changes ?? {};
  if (fileCount === 0) return [];
  const where = remote?.published ? `on the branch ${remote.published.branch}` : `in ${patchFile}`;
  if (diff === undefined) return [inert(`The diff is long. It is ${where}.`)];
  return inert(diff)
    .trimEnd()
    .split("\n")
    .map((line) => {
      if (/^(diff |index |--- |\+\+\+ )/.test(line)) return colors.bold(line);
      if (line.startsWith("@@")) return colors.cyan(line);
      return line.startsWith("+") ? colors.green(line) : line.startsWith("-") ? colors.red(line) : line;
    });
}

/** Why a run that is not over has stopped, and the commands that go on with it. */
export function stoppedLines(status: RunStatus, colors: Colors): string[] {
  const run = allInert(status);
  const mustEnd = run.attentionItems.some(({ suggestedAction }) => suggestedAction === "cancel");
  const steps = mustEnd ? [`intervene ${run.runId} cancel`] : commandsToContinue(run);
  return [
    colors.bold(`${run.runId} is ${run.status === "paused" ? "paused" : "waiting"}.`),
    ...(run.status === "queued" && run.queue ? [run.queue.waitsFor] : []),
    ...run.attentionItems.flatMap((item) => [item.reason, adviceOn(item)].filter(Boolean)),
    "",
    mustEnd ? "To end this run, before you start a new one:" : "To go on:",
    ...steps.map((step) => `  ${colors.cyan(`team-relay ${step}`)}`),
  ];
}

/** The commands, without the leading `team-relay`. The last is a `resume`. */
export function commandsToContinue(run: RunStatus): string[] {
  // A command may appear twice, as when both the budget and the rounds must be extended.
  const commands = run.attentionItems.flatMap((item) => commandsFor(run, item));
  const resumes = commands.filter((command) => command.startsWith("resume "));
  // One `resume` follows the run to its next stop, so it takes the flags of all.
  const flags = new Set(resumes.map((command) => command.split(" ").at(-1)));
  return [...commands.filter((each) => !resumes.includes(each)), ["resume", run.runId, ...flags].join(" ")];
}

/** The hub's advice on a prompt or a wait assumes that OpenCode stays open, and this command's does not. */
function adviceOn({ suggestedAction, advice, resumeAt, kind }: AttentionItem): string {
  if (kind === "permission") return "Resume it on a terminal to be asked, or with --auto to allow it.";
  if (kind === "question") return "Resume it on a terminal to be asked, or answer with a note.";
  if (resumeAt) return "Resume it with --wait to wait until then, or `retry` with --model to go on sooner.";
  return suggestedAction === "resume" || suggestedAction === "reopen" ? "" : advice;
}

function commandsFor(
  { runId, workers }: RunStatus,
  { kind, suggestedAction, targetAlias }: AttentionItem,
): string[] {
  const failure = workers.find(({ alias }) => alias === targetAlias)?.failure?.failureKind;
  const needsModel = kind === "provider_failure" && failuresOfTheModel.includes(failure ?? "");
  const intervene = (action: string): string =>
    [
      `intervene ${runId} ${action}`,
      ...(targetAlias ? [`--target ${targetAlias}`] : []),
      ...(action === "unblock" ? ['--note "<your answer>"'] : []),
      ...(needsModel ? ['--model "<provider/model>"'] : []),
      // A turn that hangs would never read the note.
      ...(kind === "stalled" ? ["--interrupt"] : []),
    ].join(" ");
  switch (suggestedAction) {
    case "wait":
      return [`resume ${runId} --wait`];
    case "answer":
      return kind === "permission" ? [`resume ${runId} --auto`] : [intervene("unblock")];
    case "reopen":
      return [];
    case "resume":
      return targetAlias ? [intervene("resume")] : [];
    default:
      return [intervene(suggestedAction)];
  }
}
