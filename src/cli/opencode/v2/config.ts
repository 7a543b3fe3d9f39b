import { join, resolve } from "node:path";
import { upFrom } from "../../../client/settings/files.ts";
import { type Environment, openCodeConfigFolder } from "../../../contract/home.ts";
import { type ConfigLayout, filesIn, projectLocation } from "../../install/locations.ts";

/** OpenCode 2 reads the list of OpenCode 1 too. */
const keys = ["plugins", "plugin"] as const;

const userFolder = (env: Environment): string => env.OPENCODE_CONFIG_DIR || openCodeConfigFolder(env);

/** The TUI loads the server's plugins, so one entry is enough. */
export const config: ConfigLayout = {
  user(env) {
    const folder = userFolder(env);
    return [
      { files: filesIn([folder], "opencode"), keys, newFile: join(folder, "opencode.json") },
      // OpenCode 2 copies the entries of tui.json to here.
      { files: [join(folder, "cli.json")], keys: ["plugins"] },
    ];
  },
  project: (cwd) => [projectLocation(cwd, "opencode", keys)],

  serverFiles(env, project) {
    // The search does not stop at the repository's root.
    const parents = upFrom(resolve(project));
    const folders = [...parents.map((folder) => join(folder, ".opencode")), ...parents];
    return [
      ...filesIn(folders, "opencode"),
      ...(env.OPENCODE_CONFIG ? [resolve(project, env.OPENCODE_CONFIG)] : []),
      ...filesIn([userFolder(env)], "opencode"),
    ];
  },
};
