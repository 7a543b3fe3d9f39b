import { mkdirSync, mkdtempSync, realpathSync, writeFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { type Environment, openCodeConfigFolder } from "../../contract/home.ts";

export interface SandboxOptions {
  readonly modelUrl: string;
  /** The caller's environment. Only what programs need in order to run is taken from it. */
  readonly env: Environment;
  /** Top-level keys that replace or add to those of OpenCode's config, such as `plugin`. */
  readonly config?: Readonly<Record<string, unknown>>;
}

export interface Sandbox {
  /** Holds everything, and has room for projects. */
  readonly root: string;
  readonly env: Environment;
  /** Deletes the root. Stop OpenCode and the hub first. */
  remove(): Promise<void>;
}

const configSchema = "https://opencode.ai/config.json";

const inherited =
  /^(PATH|PATHEXT|LANG|LC_\w+|TZ|TERM|USER|USERNAME|SYSTEMROOT|SYSTEMDRIVE|WINDIR|COMSPEC|PROGRAMFILES)$/i;

const switchedOff = [
  "OPENCODE_DISABLE_AUTOUPDATE",
  "OPENCODE_DISABLE_DEFAULT_PLUGINS",
  "OPENCODE_DISABLE_LSP_DOWNLOAD",
  "OPENCODE_DISABLE_MODELS_FETCH",
  "OPENCODE_DISABLE_CLAUDE_CODE",
  "OPENCODE_DISABLE_EXTERNAL_SKILLS",
  "OPENCODE_DISABLE_FFF",
  "OPENCODE_DISABLE_FREE_MODELS",
  "OPENCODE_DISABLE_FILEWATCHER",
  "OPENCODE_EXPERIMENTAL_DISABLE_FILEWATCHER",
];

/** A throw-away home in which OpenCode knows only the scripted model, and has no reason to go online. */
export function createSandbox({ modelUrl, env: callers, config }: SandboxOptions): Sandbox {
  // OpenCode reports real paths, and on macOS the temporary folder is behind a link.
  const root = realpathSync.native(mkdtempSync(join(tmpdir(), "team-relay-")));
  const home = join(root, "home");
  const cache = join(home, ".cache");
  const temporary = join(root, "tmp");
  const env = {
    ...Object.fromEntries(Object.entries(callers).filter(([name]) => inherited.test(name))),
    ...Object.fromEntries(switchedOff.map((name) => [name, "1"])),
    HOME: home,
    USERPROFILE: home,
    XDG_CONFIG_HOME: join(home, ".config"),
    XDG_DATA_HOME: join(home, ".local", "share"),
    XDG_STATE_HOME: join(home, ".local", "state"),
    XDG_CACHE_HOME: cache,
    TMPDIR: temporary,
    TEMP: temporary,
    TMP: temporary,
    OPENCODE_MODELS_PATH: join(root, "models.json"),
    OPENCODE_CONFIG: join(root, "offline.json"),
    TEAM_RELAY_HOME: join(root, "relay"),
    TEAM_RELAY_PORT: "0",
    GIT_CONFIG_NOSYSTEM: "1",
    npm_config_update_notifier: "false",
  };

  mkdirSync(temporary);
  // OpenCode goes through its whole catalogue of models for each new project, which takes about a second.
  write(env.OPENCODE_MODELS_PATH, "{}");
  // OpenCode 2's providers look for model servers. In a file of its own, this outlasts any edit of the main config.
  write(env.OPENCODE_CONFIG, JSON.stringify({ $schema: configSchema, plugins: ["-opencode.provider.*"] }));
  write(join(home, ".gitconfig"), "[user]\n\tname = Sandbox\n\temail = sandbox@example.invalid\n");
  const configFolder = openCodeConfigFolder(env);
  write(join(configFolder, "opencode.json"), JSON.stringify({ ...baseConfig(modelUrl), ...config }, null, 2));
  preventNpmInstall(configFolder);
  preventRipgrepDownload(cache);

  return { root, env, remove: () => rm(root, { recursive: true, force: true, maxRetries: 5 }) };
}

/** OpenCode runs an npm install in each of its config folders, unless one seems to have run there. */
export function preventNpmInstall(configFolder: string): void {
  mkdirSync(join(configFolder, "node_modules"), { recursive: true });
  const lock = { packages: { "": { dependencies: { "@opencode-ai/plugin": "*" } } } };
  write(join(configFolder, "package-lock.json"), JSON.stringify(lock));
}

/** OpenCode downloads ripgrep when it is neither on PATH nor in this place. Searches then fail instead. */
function preventRipgrepDownload(cache: string): void {
  const file = join(cache, "opencode", "bin", process.platform === "win32" ? "rg.exe" : "rg");
  write(
    file,
    "#!/bin/sh\necho 'ripgrep is not on PATH, and the sandbox downloads nothing.' >&2\nexit 127\n",
    0o755,
  );
}

function baseConfig(modelUrl: string): Record<string, unknown> {
  const model = {
    tool_call: true,
    limit: { context: 200_000, output: 8_000 },
    // Dollars for a million tokens.
    cost: { input: 3, output: 15 },
    variants: { low: { reasoningEffort: "low" }, high: { reasoningEffort: "high" } },
  };
  return {
    $schema: configSchema,
    model: "scripted/main",
    enabled_providers: ["scripted"],
    provider: {
      scripted: {
        name: "Scripted",
        npm: "@ai-sdk/openai-compatible",
        options: { baseURL: modelUrl, apiKey: "none" },
        models: { main: model, spare: model, third: model },
      },
    },
    share: "disabled",
    snapshot: false,
    lsp: false,
    formatter: false,
  };
}

function write(file: string, content: string, mode?: number): void {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, content, { mode });
}
