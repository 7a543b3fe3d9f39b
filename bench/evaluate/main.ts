import { interruptibly } from "../../src/cli/interruption.ts";
import { createPrinter } from "../../src/cli/terminal/printer.ts";
import { runProgram } from "./program.ts";
import { usersEnvironment } from "./users-environment.ts";

const env = usersEnvironment(process.env);
const context = {
  env,
  // npm runs a script in the package's folder.
  cwd: env.INIT_CWD ?? process.cwd(),
  out: createPrinter(process.stdout, env),
  err: createPrinter(process.stderr, env),
};
process.exitCode = await interruptibly((signal) => runProgram(process.argv.slice(2), context, signal));
