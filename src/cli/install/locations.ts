import { join } from "node:path";
import { projectFolders, projectRoot } from "../../client/settings/files.ts";
import type { Environment } from "../../contract/home.ts";
import type { ListKey } from "./config.ts";

/** The files from which OpenCode reads one list of plugins: the server's or the TUI's, the user's or a project's. */
export interface Location {
  /** The one that wins comes first. */
  readonly files: readonly string[];
  /** The keys that OpenCode reads there. A new entry goes under the first. */
  readonly keys: readonly [ListKey, ...ListKey[]];
  /** What to create when none of the files exists. Absent if the plugin needs no entry here. */
  readonly newFile?: string;
  /** Whether the first file's list hides the others, instead of adding to them. */
  readonly firstListHidesOthers?: boolean;
}

/** Where one version of OpenCode keeps its lists of plugins. */
export interface ConfigLayout {
  user(env: Environment): Location[];
  project(cwd: string): Location[];
  /** Every file that the server looks for in a project. The one that wins comes first. */
  serverFiles(env: Environment, project: string): string[];
}

export function projectLocation(cwd: string, name: string, keys: Location["keys"]): Location {
  const folders = projectFolders(cwd).flatMap((folder) => [folder, join(folder, ".opencode")]);
  return { files: filesIn(folders, name), keys, newFile: join(projectRoot(cwd), `${name}.json`) };
}

export function filesIn(folders: readonly string[], name: string): string[] {
  return folders.flatMap((folder) => [join(folder, `${name}.jsonc`), join(folder, `${name}.json`)]);
}
