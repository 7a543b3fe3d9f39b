// `npm start` shows the demo. `npm start -- "<task>" --dir <repo>` does a task with the user's own providers.
import { delimiter } from "node:path";
import { fileURLToPath } from "node:url";
import "./setup.js";

const { env, argv } = process;
const hasTask = argv.length > 2;
argv.splice(2, 0, ...(hasTask ? ["run", "--diff"] : ["demo"]));

if (hasTask) {
  // npm puts this checkout's programs first. The user's own OpenCode, and their project's tools, go before.
  const ours = fileURLToPath(new URL("../node_modules/.bin", import.meta.url));
  env.PATH = [...env.PATH.split(delimiter).filter((folder) => folder !== ours), ours].join(delimiter);
  process.chdir(env.INIT_CWD ?? ".");
}

// The command's advice starts with `team-relay`, which a clone has only after `npm link`.
const { default: which } = await import("which");
if (!which.sync("team-relay", { nothrow: true })) {
  const clone = fileURLToPath(new URL("..", import.meta.url));
  process.on("exit", (code) => {
    const gaveAdvice = hasTask ? code > 2 : code === 0;
    if (gaveAdvice) console.error(`To get the \`team-relay\` command, run \`npm link\` in ${clone}`);
  });
}

await import("../bin/team-relay.js");
