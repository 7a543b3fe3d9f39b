import { Command } from "commander";
import { messageOf } from "../contract/errors.ts";
import { serve } from "./commands/serve.ts";

const program = new Command("team-relay");
program
  .command("serve")
  .option("--on-demand")
  .action(({ onDemand }) => serve(process.env, onDemand === true, console.log));

try {
  await program.parseAsync();
} catch (error) {
  console.error(messageOf(error));
  process.exitCode = 1;
}
