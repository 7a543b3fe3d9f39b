import { once } from "node:events";
import { type Command, InvalidArgumentError, Option } from "commander";
import { actions } from "../contract/interventions.ts";
import { LandMode } from "../contract/runs.ts";
import type { Context } from "./context.ts";
import type { ExitCode } from "./exit-codes.ts";
import { interruptibly } from "./interruption.ts";

// Each command's code is loaded only when it is called, so that the hub and `--help` start quickly.

const RUNS_LISTED = 50;
const JSON_FLAG = ["--json", "print JSON"] as const;
const DIR_FLAG = ["--dir <directory>", "the project (default: the current directory)"] as const;
const AUTO_FLAG = [
  "--auto",
  "allow workers' permission requests; never approves, waives or extends",
] as const;

/** Takes the exit code of a command that has one of its own. */
type Finish = (code: ExitCode) => void;

export function addTeamCommands(program: Command, context: Context, finish: Finish): void {
  const following = (command: Command): Command =>
    command
      .option(...AUTO_FLAG)
      .option("--wait", "wait for a used-up quota to reset, instead of exiting with 4")
      .option("--diff", "print the change before the report")
      .option("--json", "print the last status as JSON, and the progress on stderr");

  following(
    starting(
      program
        .command("run <task...>")
        .description("do a task with a team, on an OpenCode that this command starts"),
    ),
  ).action(async (words: string[], options) => {
    const { run } = await import("./commands/run.ts");
    finish(await interruptibly((signal) => run(context, words.join(" "), options, signal)));
  });

  following(
    program
      .command("follow <run> <task...>")
      .description("do a task that goes on from a run's work, landed or not")
      .option("--model <provider/model>", "the model of every role that has none set")
      .option("--workflow <name>", "the workflow (default: the setting `workflow`)")
      .addOption(
        new Option("--land <mode>", "how accepted work is delivered (default: as that run)").choices(
          LandMode.options,
        ),
      ),
  ).action(async (runId: string, words: string[], options) => {
    const { follow } = await import("./commands/run.ts");
    finish(await interruptibly((signal) => follow(context, runId, words.join(" "), options, signal)));
  });

  following(program.command("resume [run]").description("go on with a paused or abandoned run")).action(
    async (runId, options) => {
      const { resume } = await import("./commands/resume.ts");
      finish(await interruptibly((signal) => resume(context, runId, options, signal)));
    },
  );

  following(
    program
      .command("land [run]")
      .description("bring an accepted change up to date, check it and deliver it")
      .addOption(new Option("--as <form>", "how to deliver it").choices(LandMode.options)),
  ).action(async (runId, options) => {
    const { land } = await import("./commands/land.ts");
    finish(await interruptibly((signal) => land(context, runId, options, signal)));
  });

  addQueueCommands(program.command("queue").description("run tasks one after another"), context, finish);

  program
    .command("undo [run]")
    .description("take a landed change out of your files again")
    .option("--json", "print the last status as JSON, and the progress on stderr")
    .action(async (runId, options) => {
      const { undo } = await import("./commands/undo.ts");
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
      const { intervene } = await import("./commands/intervene.ts");
      await intervene(context, runId, action, options);
    });

  program
    .command("cleanup <run>")
    .description("remove a finished run's worktrees; its history stays")
    .option("--target <alias>", "remove only this worker")
    .option("--force", "cancel the run if need be, and drop work that has not landed")
    .option(...JSON_FLAG)
    .action(async (runId, options) => {
      const { cleanup } = await import("./commands/cleanup.ts");
      finish(await interruptibly((signal) => cleanup(context, runId, options, signal)));
    });

  program
    .command("demo")
    .description("watch a sample run on the real OpenCode, with a scripted model")
    .action(async () => {
      const { demo } = await import("./commands/demo.ts");
      finish(await interruptibly((signal) => demo(context, signal)));
    });
}

/** Adds the flags of a command that starts runs. */
function starting(command: Command): Command {
  return command
    .option(...DIR_FLAG)
    .option("--model <provider/model>", "the model of every role that has none set")
    .option("--workflow <name>", "the workflow (default: the setting `workflow`)")
    .option("--remote", "have a worker of the cluster do it, from your pushed commit")
    .addOption(new Option("--land <mode>", "how accepted work is delivered").choices(LandMode.options));
}

function addQueueCommands(queue: Command, context: Context, finish: Finish): void {
  const code = (): Promise<typeof import("./commands/queue.ts")> => import("./commands/queue.ts");
  const command = (usage: string, description: string): Command =>
    queue
      .command(usage)
      .description(description)
      .option(...JSON_FLAG);

  starting(command("add [task...]", "run a task after the project's open and queued runs"))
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

  command("run", "work the queue off, on an OpenCode that this command starts")
    .option(...DIR_FLAG)
    .option(...AUTO_FLAG)
    .action(async (options) => {
      const { run } = await code();
      finish(await interruptibly((signal) => run(context, options, signal)));
    });
}

export function addReadingCommands(program: Command, context: Context, finish: Finish): void {
  const reading = (usage: string, description: string): Command =>
    program
      .command(usage)
      .description(description)
      .option(...JSON_FLAG);
  const journal = (): Promise<typeof import("./commands/journal.ts")> => import("./commands/journal.ts");

  reading("runs", "list the runs of all projects, newest first")
    .option("--open", "only those that are not over")
    .option("--limit <count>", "how many", wholeNumber, RUNS_LISTED)
    .action(async (options) => (await import("./commands/runs.ts")).runs(context, options));

  reading("status [run]", "show a run's stage, workers, checks and what it needs")
    .option("--diff", "print the change so far")
    .action(async (runId, options) => (await import("./commands/status.ts")).status(context, runId, options));

  reading("watch [run]", "show a run live until it is over").action(async (runId, options) => {
    const { watch } = await import("./commands/watch.ts");
    finish(await interruptibly((signal) => watch(context, runId, options, signal)));
  });

  program
    .command("dashboard")
    .description("open the live dashboard in a browser")
    .option("--no-open", "only print the sign-in link")
    .action(async (options) => (await import("./commands/dashboard.ts")).dashboard(context, options));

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

export function addSetupCommands(program: Command, context: Context, finish: Finish): void {
  const setup = (): Promise<typeof import("./commands/install.ts")> => import("./commands/install.ts");
  program
    .command("install")
    .description("add the plugin to OpenCode's config")
    .option("--project", "edit this project's config instead of yours")
    .action(async ({ project = false }) => (await setup()).installCommand(context, project));

  program
    .command("uninstall")
    .description("take the plugin out of OpenCode's config")
    .action(async () => (await setup()).uninstallCommand(context));

  program
    .command("workflows [name]")
    .description("list the workflows, or print one with its chart")
    .option(...JSON_FLAG)
    .action(async (name, options) => {
      const { listWorkflows, showWorkflow } = await import("./commands/workflows.ts");
      finish(name ? showWorkflow(context, name, options) : listWorkflows(context, options));
    });

  program
    .command("doctor")
    .description("check OpenCode, the plugin, git, the settings, the workflows and the hub")
    .option(...JSON_FLAG)
    .action(async (options) => finish(await (await import("./commands/doctor.ts")).doctor(context, options)));
}

export function addHubCommands(program: Command, context: Context): void {
  const { env, out } = context;
  program
    .command("serve")
    .description("run the hub in the foreground, until it is stopped")
    .addOption(new Option("--on-demand", "exit when idle").hideHelp())
    .action(async ({ onDemand = false }) => {
      const { serve } = await import("./commands/serve.ts");
      await serve(env, onDemand, out.text);
    });

  program
    .command("host <project>", { hidden: true })
    .description("keep an OpenCode in the background for the runs that are given to it")
    .action(async (project) => {
      const { host } = await import("./commands/host.ts");
      await interruptibly((signal) => host(context, project, signal));
    });

  program
    .command("worker")
    .description("take runs from the cluster in TEAM_RELAY_CLUSTER, until it is stopped")
    .requiredOption("--repo <url...>", "a git repository whose runs it may take")
    .option("--concurrency <count>", "how many runs work at once", between(1, 1000), 1)
    .option("--name <name>", "its name in the cluster (default: the host's name)")
    .option("--auto", "allow workers' permission requests, instead of rejecting them")
    .option("--lock <seconds>", "how long its runs stay its own while it is cut off", between(1, 86_400), 30)
    .option("--grace <seconds>", "how long its runs get to finish after SIGTERM", between(0, 86_400), 60)
    .action(async (options) => (await import("./commands/worker.ts")).worker(context, options));

  program
    .command("stop")
    .description("stop the hub")
    .action(async () => (await import("./commands/stop.ts")).stop(context));

  addTokenCommands(
    program.command("token").description("issue, list and revoke tokens for A2A callers"),
    context,
  );

  program
    .command("mcp")
    .description("serve the relay's tools over MCP on stdin and stdout")
    .action(async () => {
      await (await import("./mcp/server.ts")).serveMcp(env, context.cwd);
      // Calls that came just before the input ended are still being answered.
      await once(process, "beforeExit");
    });
}

function addTokenCommands(token: Command, context: Context): void {
  const code = (): Promise<typeof import("./commands/token.ts")> => import("./commands/token.ts");
  token
    .command("issue <name>")
    .alias("create")
    .description("print a new token, which reaches only A2A and only its own tasks")
    .option(...JSON_FLAG)
    .action(async (name, options) => (await code()).issueToken(context, name, options));

  token
    .command("list", { isDefault: true })
    .description("list the named tokens")
    .option(...JSON_FLAG)
    .action(async (options) => (await code()).listTokens(context, options));

  token
    .command("revoke <name>")
    .description("revoke a token, and end its streams and push notifications")
    .action(async (name) => (await code()).revokeToken(context, name));
}

function wholeNumber(text: string): number {
  if (/^\d{1,15}$/.test(text)) return Number(text);
  throw new InvalidArgumentError("It must be a whole number.");
}

function between(least: number, most: number): (text: string) => number {
  return (text) => {
    const number = wholeNumber(text);
    if (number >= least && number <= most) return number;
    throw new InvalidArgumentError(`It must be from ${least} to ${most}.`);
  };
}
