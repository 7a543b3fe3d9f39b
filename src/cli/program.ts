import { Command, CommanderError } from "commander";
import { messageOf, RelayError } from "../contract/errors.ts";
import { version } from "../contract/version.ts";
import type { Context } from "./context.ts";
import { type ExitCode, exitCodeOf, exitCodes } from "./exit-codes.ts";
import { addHubCommands } from "./usage/hub.ts";
import { addReadingCommands } from "./usage/reading.ts";
import { addSetupCommands } from "./usage/setup.ts";
import { addTeamCommands } from "./usage/team.ts";

// `usage/` declares the commands. Each one's code is loaded only when it is called, so the hub and `--help` start quickly.

const epilogue = `
\`run\`, \`resume\`, \`land\`, \`undo\` and \`queue run\` exit with 0 accepted, 1 failed or canceled, 2 bad usage or settings,
3 needs a user, 4 out of quota, 5 accepted but not delivered as asked, 130 paused by Ctrl-C.`;

/** Runs a command line, prints whatever goes wrong, and returns the exit code. */
export async function runProgram(args: readonly string[], context: Context): Promise<number> {
  const { out, err } = context;
  let code: number = exitCodes.ok;
  let wantsJson = false;
  const program = new Command("team-relay")
    .description("Planned, built, checked and reviewed work from a team of OpenCode agents.")
    .version(version)
    .helpCommand(false)
    .addHelpText("after", epilogue)
    .configureOutput({
      writeOut: (text) => out.text(text.trimEnd()),
      writeErr: (text) => err.text(text.trimEnd()),
    })
    .showHelpAfterError("Add --help to see the usage.")
    .exitOverride()
    .hook("preAction", (_, command) => {
      wantsJson = command.opts().json === true;
    });
  const finish = (result: ExitCode): void => {
    code = result;
  };

  addTeamCommands(program.commandsGroup("Run and steer a team:"), context, finish);
  addReadingCommands(program.commandsGroup("Look at runs:"), context, finish);
  addSetupCommands(program.commandsGroup("Set up:"), context, finish);
  addHubCommands(program.commandsGroup("The hub:"), context);

  try {
    await program.parseAsync(args, { from: "user" });
    return code;
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode === 0 ? exitCodes.ok : exitCodes.badUsage;
    const message = messageOf(error);
    err.text(message);
    if (wantsJson)
      out.json({ error: { code: error instanceof RelayError ? error.code : "INTERNAL", message } });
    return exitCodeOf(error);
  }
}
