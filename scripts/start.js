// `npm start` shows the demo. `npm start -- "<task>" --dir <repo>` does a task with the user's own providers.
import { delimiter } from "node:path";
import { fileURLToPath } from "node:url";
import "./setup.js";

const { env, argv } = process;
const hasTask = argv.length > 2;
argv.splice(2, 0, ...(hasTask ? ["run", "--diff"] : ["demo"]));

const { default: which } = await import("which");
const inClone = (path) => fileURLToPath(new URL(`../${path}`, import.meta.url));

if (hasTask) {
  // npm puts this clone's programs first. The user's own OpenCode, and their project's tools, go before.
  const ours = inClone("node_modules/.bin");
  const theirs = env.PATH.split(delimiter).filter((folder) => folder !== ours);
  env.TEAM_RELAY_OPENCODE ||= which.sync("opencode", { path: theirs.join(delimiter), nothrow: true }) ?? "";
  env.PATH = [...theirs, ours].join(delimiter);
  process.chdir(env.INIT_CWD ?? ".");
}
// Both versions of OpenCode are installed here, and npm may link either as `opencode`.
env.TEAM_RELAY_OPENCODE ||= inClone("node_modules/@opencode/cli/bin/opencode.exe");

// The command's advice starts with `team-relay`, which a clone has only after `npm link`.
if (!which.sync("team-relay", { nothrow: true })) {
  process.on("exit", (code) => {
    const gaveAdvice = hasTask ? code > 2 : code === 0;
    if (gaveAdvice) console.error(`To get the \`team-relay\` command, run \`npm link\` in ${inClone("")}`);
  });
}

await import("../bin/team-relay.js");
