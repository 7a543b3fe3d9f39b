import { existsSync, lstatSync, readdirSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";

/** In any letter case, as on macOS and Windows, so that a project means the same on every system. */
const rightName = /^team-relay\.jsonc?$/i;
/** What an editor or a guess makes of that name. A backup or an example is none of these. */
const wrongName = /^\.?team[-_. ]?relay(\.jsonc?)?\.(json[c5]?|txt|ya?ml|toml)$/i;

export function isSettingsFile(file: string): boolean {
  return rightName.test(basename(file));
}

/** The files in a folder that have the name of a settings file, or else nearly that name. */
export function settingsFilesIn(folder: string): string[] {
  try {
    const names = readdirSync(folder).sort();
    const pattern = names.some((name) => rightName.test(name)) ? rightName : wrongName;
    return names.filter((name) => pattern.test(name)).map((name) => join(folder, name));
  } catch {
    // A folder that cannot be listed may still have one.
    return ["json", "jsonc"].map((ending) => join(folder, `team-relay.${ending}`)).filter(isPresent);
  }
}

/** A folder and its parents up to the git root. Outside git the parents are no part of the project. */
export function projectFolders(start: string): string[] {
  const folders = upFrom(resolve(start));
  const root = folders.findIndex((folder) => existsSync(join(folder, ".git")));
  return folders.slice(0, Math.max(root, 0) + 1);
}

export function projectRoot(start: string): string {
  return projectFolders(start).at(-1) ?? start;
}

/** An absolute folder and all its parents, the nearest first. */
export function upFrom(folder: string): string[] {
  return dirname(folder) === folder ? [folder] : [folder, ...upFrom(dirname(folder))];
}

/** Unlike `existsSync`, true for a broken link or a closed folder, whose settings must not be skipped in silence. */
export function isPresent(file: string): boolean {
  try {
    return Boolean(lstatSync(file));
  } catch (error) {
    return !["ENOENT", "ENOTDIR"].includes((error as NodeJS.ErrnoException).code ?? "");
  }
}
