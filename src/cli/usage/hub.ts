import { once } from "node:events";
import { type Command, Option } from "commander";
import type { Context } from "../context.ts";
import { interruptibly } from "../interruption.ts";
import { between, JSON_FLAG } from "./flags.ts";

export function addHubCommands(program: Command, context: Context): void {
  const { env, out } = context;
  program
    .command("serve")
    .description("run the hub in the foreground, until it is stopped")
    .addOption(new Option("--on-demand", "exit when idle").hideHelp())
    .action(async ({ onDemand = false }) => {
      const { serve } = await import("../commands/serve.ts");
      await serve(env, onDemand, out.text);
    });

  program
    .command("host <project>", { hidden: true })
    .description("keep an OpenCode in the background for the runs that are given to it")
    .action(async (project) => {
      const { host } = await import("../commands/host.ts");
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
    .action(async (options) => (await import("../commands/worker.ts")).worker(context, options));

  program
    .command("stop")
    .description("stop the hub")
    .action(async () => (await import("../commands/stop.ts")).stop(context));

  addTokenCommands(
    program.command("token").description("issue, list and revoke tokens for A2A callers"),
    context,
  );

  program
    .command("mcp")
    .description("serve the relay's tools over MCP on stdin and stdout")
    .action(async () => {
      await (await import("../mcp/server.ts")).serveMcp(env, context.cwd);
      // Calls that came just before the input ended are still being answered.
      await once(process, "beforeExit");
    });
}

function addTokenCommands(token: Command, context: Context): void {
  const code = (): Promise<typeof import("../commands/token.ts")> => import("../commands/token.ts");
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
