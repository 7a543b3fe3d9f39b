import type { Command } from "commander";
import type { Context } from "../context.ts";
import type { Finish } from "../exit-codes.ts";
import { interruptibly } from "../interruption.ts";
import { JSON_FLAG, wholeNumber } from "./flags.ts";

const RUNS_LISTED = 50;

export function addReadingCommands(program: Command, context: Context, finish: Finish): void {
  const reading = (usage: string, description: string): Command =>
    program
      .command(usage)
      .description(description)
      .option(...JSON_FLAG);
  const journal = (): Promise<typeof import("../commands/journal.ts")> => import("../commands/journal.ts");

  reading("runs", "list the runs of all projects, newest first")
    .option("--open", "only those that are not over")
    .option("--limit <count>", "how many", wholeNumber, RUNS_LISTED)
    .action(async (options) => (await import("../commands/runs.ts")).runs(context, options));

  reading("status [run]", "show a run's stage, workers, checks and what it needs")
    .option("--diff", "print the change so far")
    .action(async (runId, options) =>
      (await import("../commands/status.ts")).status(context, runId, options),
    );

  reading("watch [run]", "show a run live until it is over").action(async (runId, options) => {
    const { watch } = await import("../commands/watch.ts");
    finish(await interruptibly((signal) => watch(context, runId, options, signal)));
  });

  program
    .command("dashboard")
    .description("open the live dashboard in a browser")
    .option("--no-open", "only print the sign-in link")
    .action(async (options) => (await import("../commands/dashboard.ts")).dashboard(context, options));

  reading("inspect <id>", "show the snapshot of a run, worker, task or session")
    .option("--at <seq>", "as it was at this position of its journal", wholeNumber)
    .action(async (id, options) => (await journal()).inspect(context, id, options));

  reading("events <id>", "print its journal")
    .option("--after <seq>", "only what follows this position", wholeNumber)
    .action(async (id, options) => (await journal()).events(context, id, options));

  reading("verify", "check every journal against its snapshot").action(async (options) =>
    finish(await (await journal()).verify(context, options)),
  );
}
