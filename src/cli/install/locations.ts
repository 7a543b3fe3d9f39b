import { join } from "node:path";
import { projectFolders } from "../../client/settings/files.ts";
import { type Environment, openCodeConfigFolder } from "../../contract/home.ts";

/** The files from which OpenCode reads one `plugin` list: the server's or the TUI's, the user's or a project's. */
export interface Location {
  /** The one that wins comes first. */
  readonly files: readonly string[];
  /** What to create when none of them exists. */
  readonly newFile: string;
  /** Whether the first file's list hides the others, instead of adding to them. */
  readonly firstListHidesOthers: boolean;
}

export function userLocations(env: Environment): Location[] {
  const folder = openCodeConfigFolder(env);
  const server = locationIn([folder], "opencode", folder);
  return [
    { ...server, files: [...server.files, join(folder, "config.json")], firstListHidesOthers: true },
    locationIn([folder], "tui", folder),
  ];
}

/** A project's `config.json` is its own: OpenCode reads that name only in the user's folder. */
export function projectLocations(cwd: string): Location[] {
  const upward = projectFolders(cwd);
  const folders = upward.flatMap((folder) => [folder, join(folder, ".opencode")]);
  return ["opencode", "tui"].map((name) => locationIn(folders, name, upward.at(-1) ?? cwd));
}

function locationIn(folders: readonly string[], name: string, newFolder: string): Location {
  return {
    files: folders.flatMap((folder) => [join(folder, `${name}.jsonc`), join(folder, `${name}.json`)]),
    newFile: join(newFolder, `${name}.json`),
    firstListHidesOthers: false,
  };
}
