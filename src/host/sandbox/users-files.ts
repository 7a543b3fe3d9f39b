import { readdirSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { type Environment, homeOf, openCodeConfigFolder } from "../../contract/home.ts";
import { entriesOf, isInside, realPath } from "../environment/paths.ts";

// What the sandbox protects in the user's home folder. Hidden folders stay writable, since tools keep their state there.

const inHome = [
  ...[".profile", ".bashrc", ".bash_profile", ".bash_login", ".bash_logout", ".bash_aliases"],
  ...[".zshenv", ".zprofile", ".zshrc", ".zlogin", ".cshrc", ".tcshrc", ".kshrc", ".xprofile"],
  ...[".gitconfig", ".npmrc", ".vimrc", ".tmux.conf", ".ssh/config", ".ssh/authorized_keys", ".ssh/rc"],
];
const inConfig = [
  "git",
  "fish/config.fish",
  "fish/conf.d",
  "nushell",
  "autostart",
  "systemd",
  "environment.d",
];
/** Tools write to these without a variable that names them. */
const toolFolders =
  /^(go|snap|tmp|temp|R|perl5|Android|Library|node_modules|(ana|mini)conda\d?|miniforge\d?)$/;

/** Each is a mount, which takes time and room on the command line. Folders come first. */
const MOST_ENTRIES = 100;

/** The files from which the user's shell, git, SSH, desktop and OpenCode take commands. They need not exist. */
export function startupFiles(env: Environment): string[] {
  const home = homeOf(env);
  const config = env.XDG_CONFIG_HOME || join(home, ".config");
  return [
    ...inHome.map((path) => join(home, path)),
    ...inConfig.map((path) => join(config, path)),
    openCodeConfigFolder(env),
  ];
}

/**
 * The user's documents and other projects: all that is not hidden in their home folder. A folder is taken for a
 * tool's if a variable such as `PATH` or `TMPDIR` leads into it, and is not the user's place in their shell.
 */
export function personalFiles(env: Environment, checkout: string): string[] {
  const { PWD: _, OLDPWD: __, INIT_CWD: ___, ...variables } = env;
  const home = realPath(homeOf(env));
  const named = Object.values(variables)
    .flatMap((value) => entriesOf(value))
    .filter((path) => isAbsolute(path))
    .map(realPath)
    .filter((path) => !isInside(checkout, path));
  return visibleEntriesOf(home).filter(
    // The checkout has rules of its own.
    (entry) => !named.some((path) => isInside(entry, path)) && !isInside(checkout, entry),
  );
}

/** No links, which often lead to a disk for scratch files. */
function visibleEntriesOf(home: string): string[] {
  try {
    return readdirSync(home, { withFileTypes: true })
      .filter(
        (entry) => !entry.name.startsWith(".") && !toolFolders.test(entry.name) && !entry.isSymbolicLink(),
      )
      .sort((a, b) => Number(b.isDirectory()) - Number(a.isDirectory()))
      .slice(0, MOST_ENTRIES)
      .map(({ name }) => join(home, name));
  } catch {
    return [];
  }
}
