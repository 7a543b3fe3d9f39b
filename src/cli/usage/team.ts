import { type Command, Option } from "commander";
import { actions } from "../../contract/interventions.ts";
import { LandMode } from "../../contract/runs.ts";
import type { Context } from "../context.ts";
import type { Finish } from "../exit-codes.ts";
import { interruptibly } from "../interruption.ts";
import {
  JSON_FLAG,
  MODEL_FLAG,
  STATUS_JSON_FLAG,
  WORKFLOW_FLAG,
  withFollowFlags,
  withStartFlags,
} from "./flags.ts";
import { addQueueCommands } from "./queue.ts";

export function addTeamCommands(program: Command, context: Context, finish: Finish): void {
  withFollowFlags(
    withStartFlags(
      program
        .command("run <task...>")
        .description("do a task with a team, on an OpenCode that this command starts"),
    ),
  ).action(async (words: string[], options) => {
    const { run } = await import("../commands/run.ts");
    finish(await interruptibly((signal) => run(context, words.join(" "), options, signal)));
  });

  withFollowFlags(
    program
      .command("follow <run> <task...>")
      .description("do a task that goes on from a run's work, landed or not")
      .option(...MODEL_FLAG)
      .option(...WORKFLOW_FLAG)
      .addOption(
        new Option("--land <mode>", "how accepted work is delivered (default: as that run)").choices(
          LandMode.options,
        ),
      ),
  ).action(async (runId: string, words: string[], options) => {
    const { follow } = await import("../commands/run.ts");
    finish(await interruptibly((signal) => follow(context, runId, words.join(" "), options, signal)));
  });

  withFollowFlags(program.command("resume [run]").description("go on with a paused or abandoned run")).action(
    async (runId, options) => {
      const { resume } = await import("../commands/resume.ts");
      finish(await interruptibly((signal) => resume(context, runId, options, signal)));
    },
  );

  withFollowFlags(
    program
      .command("land [run]")
      .description("bring an accepted change up to date, check it and deliver it")
      .addOption(new Option("--as <form>", "how to deliver it").choices(LandMode.options)),
  ).action(async (runId, options) => {
    const { land } = await import("../commands/land.ts");
    finish(await interruptibly((signal) => land(context, runId, options, signal)));
  });

  addQueueCommands(program.command("queue").description("run tasks one after another"), context, finish);

  program
    .command("undo [run]")
    .description("take a landed change out of your files again")
    .option(...STATUS_JSON_FLAG)
    .action(async (runId, options) => {
      const { undo } = await import("../commands/undo.ts");
      finish(await interruptibly((signal) => undo(context, runId, options, signal)));
    });

  program
    .command("intervene <run> <action>")
    .description(actions.join(", "))
    .option("--target <alias>", "the worker that is meant")
    .option("--note <text>", "an answer, an instruction or a reason")
    .option("--model <provider/model>", "the model on which to retry or reassign")
    .option("--handoff-to <alias>", "who takes over on reassign (default: a fresh worker)")
    .option(
      "--test <name>",
      "waive only this test, file or suite (may be repeated)",
      (name, names: string[] = []) => [...names, name],
    )
    .option("--item <id>", "act only if this attention item of `status --json` still waits")
    .option("--interrupt", "deliver a nudge at once")
    .option("--policy", "act only if the status offers this decision")
    .option(...JSON_FLAG)
    .action(async (runId, action, options) => {
      const { intervene } = await import("../commands/intervene.ts");
      await intervene(context, runId, action, options);
    });

  program
    .command("cleanup <run>")
    .description("remove a finished run's worktrees; its history stays")
    .option("--target <alias>", "remove only this worker")
    .option("--force", "cancel the run if need be, and drop work that has not landed")
    .option(...JSON_FLAG)
    .action(async (runId, options) => {
      const { cleanup } = await import("../commands/cleanup.ts");
      finish(await interruptibly((signal) => cleanup(context, runId, options, signal)));
    });

  program
    .command("demo")
    .description("watch a sample run on the real OpenCode, with a scripted model")
    .action(async () => {
      const { demo } = await import("../commands/demo.ts");
      finish(await interruptibly((signal) => demo(context, signal)));
    });
}
