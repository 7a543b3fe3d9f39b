import type { Command } from "commander";
import type { Context } from "../context.ts";
import type { Finish } from "../exit-codes.ts";
import { interruptibly } from "../interruption.ts";
import { AUTO_FLAG, DIR_FLAG, JSON_FLAG, wholeNumber, withStartFlags } from "./flags.ts";

export function addQueueCommands(queue: Command, context: Context, finish: Finish): void {
  const code = (): Promise<typeof import("../commands/queue.ts")> => import("../commands/queue.ts");
  const command = (usage: string, description: string): Command =>
    queue
      .command(usage)
      .description(description)
      .option(...JSON_FLAG);

  withStartFlags(command("add [task...]", "run a task after the project's open and queued runs"))
    .option("--file <path>", "take the tasks from a Markdown list, or one a line")
    .action(async (words: string[], options) => {
      const { add } = await code();
      finish(await interruptibly((signal) => add(context, words.join(" "), options, signal)));
    });

  command("list", "show the queue, and what each task waits for")
    .option(...DIR_FLAG)
    .option("--all", "of all projects")
    .action(async (options) => (await code()).list(context, options));

  command("move <run>", "give a waiting task another position")
    .argument("<position>", "1 is next", wholeNumber)
    .action(async (runId, position, options) => (await code()).move(context, runId, position, options));

  command("remove <run>", "take a waiting task out").action(async (runId, options) =>
    (await code()).remove(context, runId, options),
  );

  command("run", "run the queued tasks, on an OpenCode that this command starts")
    .option(...DIR_FLAG)
    .option(...AUTO_FLAG)
    .action(async (options) => {
      const { run } = await code();
      finish(await interruptibly((signal) => run(context, options, signal)));
    });
}
