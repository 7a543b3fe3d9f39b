import { runProgram } from "./program.ts";
import { createPrinter } from "./terminal/printer.ts";
import { askOn } from "./terminal/questions.ts";

const { env, stdout, stderr } = process;
// A reader that leaves, such as `head` or a closed terminal, must not end a run halfway.
for (const stream of [stdout, stderr]) stream.on("error", () => {});

const err = createPrinter(stderr, env);
const ask = stderr.isTTY && process.stdin.isTTY ? askOn(process.stdin, err) : undefined;
const context = { env, cwd: process.cwd(), out: createPrinter(stdout, env), err, ask };
const code = await runProgram(process.argv.slice(2), context);

// Idle sockets and timers would keep a finished command or a stopped hub alive. A pipe drains first.
await Promise.all([stdout, stderr].map((stream) => new Promise((resolve) => stream.write("", resolve))));
process.exit(code || process.exitCode);
