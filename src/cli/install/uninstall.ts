import { getNodeValue } from "jsonc-parser";
import { isPresent } from "../../client/settings/files.ts";
import type { Environment } from "../../contract/home.ts";
import { layouts } from "../opencode/identify.ts";
import { entriesOf, readConfig, save, withoutEntries } from "./config.ts";
import type { Report } from "./install.ts";

export interface UninstallOptions {
  readonly env: Environment;
  readonly cwd: string;
}

/** Takes every copy of the package out of the user's and the project's config. */
export function uninstall({ env, cwd }: UninstallOptions): Report {
  const locations = layouts.flatMap((layout) => [...layout.user(env), ...layout.project(cwd)]);
  const files = new Set(locations.flatMap(({ files }) => files));
  const configs = [...files].filter(isPresent).map(readConfig);
  const installed = configs.filter((config) => entriesOf(config).length > 0);
  // The whole entry is printed, so that its options can be put back.
  const removals = installed.flatMap((config) =>
    entriesOf(config).map(({ item }) => `Removed ${JSON.stringify(getNodeValue(item))} from ${config.file}.`),
  );
  save(installed.map(withoutEntries), "Remove Team Relay from its list of plugins yourself.");

  const changed = removals.length > 0;
  const lines = changed ? removals : ["Team Relay is in neither your OpenCode config nor this project's."];
  return { lines, changed };
}
