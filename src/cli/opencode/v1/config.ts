import { join } from "node:path";
import { type Environment, openCodeConfigFolder } from "../../../contract/home.ts";
import { type ConfigLayout, filesIn, type Location, projectLocation } from "../../install/locations.ts";

const keys = ["plugin"] as const;

/** OpenCode 1 reads the name `config.json` only in the user's folder. */
function userServer(env: Environment): Location {
  const folder = openCodeConfigFolder(env);
  const files = [...filesIn([folder], "opencode"), join(folder, "config.json")];
  return { files, keys, newFile: join(folder, "opencode.json"), firstListHidesOthers: true };
}

/** The server and the TUI each have a list of their own. */
export const config: ConfigLayout = {
  user(env) {
    const folder = openCodeConfigFolder(env);
    return [userServer(env), { files: filesIn([folder], "tui"), keys, newFile: join(folder, "tui.json") }];
  },
  project: (cwd) => [projectLocation(cwd, "opencode", keys), projectLocation(cwd, "tui", keys)],
  serverFiles: (env, project) => [
    ...projectLocation(project, "opencode", keys).files,
    ...(env.OPENCODE_CONFIG ? [env.OPENCODE_CONFIG] : []),
    ...userServer(env).files,
  ],
};
