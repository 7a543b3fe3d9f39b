import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { preventNpmInstall, type Sandbox } from "../../src/cli/demo/sandbox.ts";
import type { Driver, Request, SessionOptions } from "./drivers/driver.ts";
import { openSession } from "./session.ts";
import { edit } from "./tools.ts";

/** `node check.js` and `npm test` fail until `sum.js` adds. */
export const sampleFiles = {
  "package.json": `${JSON.stringify({ name: "sample", type: "module", scripts: { test: "node check.js" } }, null, 2)}\n`,
  "sum.js": "export const sum = (a, b) => a - b;\n",
  "check.js": `import { sum } from "./sum.js";

if (sum(2, 3) !== 5) {
  console.error(\`sum(2, 3) should be 5 but is \${sum(2, 3)}\`);
  process.exit(1);
}
`,
};

/** The edit that makes the sample's check pass. */
export const fixSum = edit("sum.js", "a - b", "a + b");

export interface ProjectOptions {
  /** In place of `sampleFiles`. */
  files?: Record<string, string>;
  /** `false` leaves the folder outside git. */
  git?: boolean;
  /** For `.opencode/team-relay.json`, which git ignores. A string is written as it is. */
  settings?: object | string;
  /** For `opencode.json`, which is committed. */
  config?: object;
  /** The folder's name. */
  name?: string;
}

export function createProject(
  sandbox: Sandbox,
  driver: Driver,
  request: Request,
  options: ProjectOptions = {},
) {
  const server = driver.connect(request);
  const { files = sampleFiles, git: inGit = true, settings, config, name = "sample" } = options;
  const dir = join(mkdtempSync(join(sandbox.root, "project-")), name);
  const git = (...args: string[]) =>
    execFileSync("git", args, { cwd: dir, env: sandbox.env, encoding: "utf8", stdio: "pipe" }).trimEnd();
  const write = (path: string, content: string) => {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), content);
    if (path.startsWith(".opencode/")) preventNpmInstall(join(dir, ".opencode"));
  };

  mkdirSync(dir);
  for (const [path, content] of Object.entries(files)) write(path, content);
  // OpenCode writes `$schema` into a config without one, which would change the tree.
  if (config)
    write("opencode.json", JSON.stringify({ $schema: "https://opencode.ai/config.json", ...config }));
  if (settings !== undefined) {
    write(".opencode/team-relay.json", typeof settings === "string" ? settings : JSON.stringify(settings));
    write(".opencode/.gitignore", "*\n");
  }
  if (inGit) {
    git("init", "--quiet", "--initial-branch=main");
    git("add", "--all");
    git("commit", "--quiet", "--allow-empty", "--message=Start");
  }

  return {
    dir,
    git,
    write,
    read: (path: string) => readFileSync(join(dir, path), "utf8"),
    exists: (path: string) => existsSync(join(dir, path)),
    /** Makes OpenCode load the project and its plugins. */
    open: () => server.open(dir),
    commands: () => server.commands(dir),
    /** Titled by default, which spares a model request. */
    async session(options: Partial<SessionOptions> = {}) {
      const info = await server.createSession({ title: "Test", directory: dir, ...options });
      return openSession(driver, request, info, options.agent);
    },
    sessions: async () => (await server.sessions(dir)).map((info) => openSession(driver, request, info)),
  };
}
