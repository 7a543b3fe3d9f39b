import { spawnSync } from "node:child_process";
import { mkdtempSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { delimiter, join } from "node:path";
import type { Environment } from "../../src/contract/home.ts";
import { shell } from "./tools.ts";

export const hasBubblewrap = spawnSync("bwrap", ["--dev-bind", "/", "/", "true"]).status === 0;

const overlay = [
  "--dev-bind",
  "/",
  "/",
  "--overlay-src",
  import.meta.dirname,
  "--tmp-overlay",
  import.meta.dirname,
];
export const hasOverlay = spawnSync("bwrap", [...overlay, "true"]).status === 0;

/** The variables with a `PATH` on which bubblewrap fails, as it does where user namespaces are forbidden. */
export function withoutBubblewrap(env: Environment, root: string) {
  const folder = mkdtempSync(join(root, "bin-"));
  const script = "#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2\nexit 1\n";
  writeFileSync(join(folder, "bwrap"), script, { mode: 0o755 });
  return { ...env, PATH: folder + delimiter + env.PATH };
}

/** `node serve.js <port>` returns once a daemon listens there, in a session of its own and with no environment. */
export const serverFiles = {
  "serve.js": `import { spawn } from "node:child_process";
const listen = "net.createServer((c) => c.end('up')).listen(+process.argv[1], '127.0.0.1', () => console.log()); setTimeout(process.exit, 180_000)";
const options = { detached: true, env: {}, stdio: ["ignore", "pipe", "ignore"] };
const child = spawn(process.execPath, ["-e", listen, process.argv[2]], options);
child.stdout.once("data", () => process.exit(0));
child.once("exit", () => process.exit(1));
`,
};

export const startServer = (port: number) => shell(`node serve.js ${port}`);

export const askServer = (port: number) =>
  shell(`node -e "net.connect(${port}, '127.0.0.1').pipe(process.stdout)"`);

export const isListening = (port: number) =>
  new Promise<boolean>((resolve) => {
    const socket = connect(port, "127.0.0.1");
    socket.once("data", () => resolve(true)).once("error", () => resolve(false));
  });
