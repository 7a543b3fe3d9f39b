import { z } from "zod";
import { commandTerms, mayStart, startJob, workspaceOf } from "../run/jobs.ts";
import { isPrepared, judgingBaseline, preparing } from "../run/preparation.ts";
import { beginRevision, resultOf } from "../run/run.ts";
import { commandOption, type StageKind } from "./stage-kind.ts";

const options = z.object({ command: commandOption.describe("The shell command.") });

export const runCommand: StageKind<z.infer<typeof options>> = {
  summary: "Runs a command whose changes are kept, such as a formatter.",
  activity: "A command of the workflow is running.",
  options,
  outcomes: { passed: "next", failed: "back" },
  changesFiles: true,
  commands: ({ command }) => [command],

  begin(run, stage) {
    beginRevision(run);
    if (run.skipped.includes(stage.command)) resultOf(run, stage).outcome = "passed";
  },

  rules: {
    ...preparing,
    ...judgingBaseline,
    runCommand: {
      isDue: (run) => isPrepared(run) && mayStart(run, "command.run"),
      apply(run, stage, out) {
        run.edited = true;
        const input = { workspace: workspaceOf(run), command: stage.command, ...commandTerms(run) };
        startJob(run, out, "command.run", input, stage);
      },
    },
  },

  onResult: {
    "command.run"(run, stage, { tree, result }) {
      const outcome = result.status === "passed" ? "passed" : "failed";
      Object.assign(resultOf(run, stage), { outcome, tree, text: result.output });
    },
  },

  feedback(run, stage) {
    const { command } = stage;
    const output = resultOf(run, stage).text;
    return { failedChecks: [{ command, status: "failed", exitCode: null, durationMs: 0, output }] };
  },
};
