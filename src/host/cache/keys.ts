import { createHash } from "node:crypto";
import { join } from "node:path";
import which from "which";
import type { Environment } from "../../contract/home.ts";
import { entriesOf, realPath } from "../environment/paths.ts";
import { inheritedVariables } from "../environment/variables.ts";
import { entryAt } from "../files.ts";

/** They differ from one terminal to the next, and decide nothing. Any other variable may change a result. */
const ofTerminal =
  /^(_|(OLD)?PWD|SHLVL|COLUMNS|LINES|COLORTERM|STY|DISPLAY|AGENT|INVOCATION_ID|JOURNAL_STREAM|LaunchInstanceID|FNM_MULTISHELL_PATH)$|^(TERM|TMUX|WINDOW|SSH_|DBUS_|ITERM_|KITTY_|WEZTERM_|ALACRITTY_|GHOSTTY_|VSCODE_|GNOME_TERMINAL_|KONSOLE_|WT_|ZELLIJ|ATUIN_|DIRENV_|__MISE_|OPENCODE)|SESSION_?(ID|KEY)$|_(PID|TTY)$/;

const toolchains = ["node", "npm", "pnpm", "yarn", "bun", "python3", "go", "cargo", "java", "ruby", "php"];

/** A version manager's shim stays the same file, and these decide what it starts. */
const personalConfig = [
  ...[".npmrc", ".yarnrc", ".yarnrc.yml", ".bunfig.toml", ".config/pnpm/rc"],
  ...[".tool-versions", ".config/mise/config.toml", ".nodenv/version", ".volta/tools/user/platform.json"],
];

/** A name for whatever was made from these inputs. They cannot be read back from it. */
export function keyOf(...inputs: unknown[]): string {
  return createHash("sha256").update(JSON.stringify(inputs)).digest("hex").slice(0, 32);
}

/** Changes when one of the files is written, replaced, added or deleted. */
export async function keyOfFiles(files: readonly string[]): Promise<string> {
  const entries = await Promise.all(files.map((file) => entryAt(realPath(file)).catch(() => undefined)));
  return keyOf(entries.map((entry, at) => [files[at], entry?.isFile() && [entry.size, entry.ctimeMs]]));
}

/** What a command's result depends on outside the project: the user's variables, toolchains and their settings. */
export async function keyOfMachine({ PATH, ...env }: Environment): Promise<string> {
  const variables = inheritedVariables(env).filter(([name]) => !ofTerminal.test(name));
  const programs = await Promise.all(toolchains.map((name) => which(name, { path: PATH, nothrow: true })));
  const files = [
    ...programs.flatMap((program) => (program ? realPath(program) : [])),
    ...personalConfig.map((name) => join(env.HOME ?? "", name)),
  ];
  return keyOf(process.arch, variables.sort(), entriesOf(PATH).map(realPath), await keyOfFiles(files));
}
