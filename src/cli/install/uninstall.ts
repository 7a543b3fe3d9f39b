import { getNodeValue } from "jsonc-parser";
import { isPresent } from "../../client/settings/files.ts";
import { type Environment, findHome } from "../../contract/home.ts";
import { entriesOf, readConfig, save, withoutEntries } from "./config.ts";
import { projectLocations, userLocations } from "./locations.ts";

export interface UninstallOptions {
  readonly env: Environment;
  readonly cwd: string;
}

/** Takes every copy of the package out of the user's and the project's config. Returns the lines to print. */
export function uninstall({ env, cwd }: UninstallOptions): string[] {
  const files = new Set([...userLocations(env), ...projectLocations(cwd)].flatMap(({ files }) => files));
  const configs = [...files].filter(isPresent).map(readConfig);
  const installed = configs.filter((config) => entriesOf(config).length > 0);
  // The whole entry is printed, so that its options can be put back.
  const removals = installed.flatMap((config) =>
    entriesOf(config).map(({ item }) => `Removed ${JSON.stringify(getNodeValue(item))} from ${config.file}.`),
  );
  save(installed.map(withoutEntries), `Remove Team Relay from its "plugin" list yourself.`);

  return [
    ...(removals.length > 0
      ? [...removals, "Restart OpenCode to unload it."]
      : ["Team Relay is in neither your OpenCode config nor this project's."]),
    `The relay's data (history, logs and worktrees) stays in ${findHome(env).root}.`,
  ];
}
